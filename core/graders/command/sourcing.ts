import { type Command, forEachChild, type SyntaxNode } from 'unbash';

/**
 * Insertions that tell the Bash exit guard whether an `exit` in sourced code would skip part of the command.
 * `passk_shell` is the depth of the subshell that has sourced a file and still has work left, or else -1.
 */
export function sourcingMarks(script: SyntaxNode): [position: number, text: string][] {
  const sourcing = new Set<Command>();
  const last = new Set<Command | undefined>();

  function visit(node: SyntaxNode): void {
    // The positions inside escaped backticks are not those of the command.
    if (node.type === 'Script' && node.source !== undefined) return;
    forEachChild(node, visit);
    if (node.type === 'Command' && ['source', '.'].includes(node.name?.value ?? '')) sourcing.add(node);
    if (node.type === 'Script') last.add(lastCommandOf(node));
    if (node.type === 'Subshell') last.add(lastCommandOf(node.body));
    if (node.type === 'Pipeline' && node.commands.length > 1) {
      for (const stage of node.commands) last.add(lastCommandOf(stage));
    }
  }

  visit(script);
  if (sourcing.size === 0) return [];
  return [...new Set([...sourcing, ...last])].flatMap((command): [number, string][] => {
    // An assignment inside arithmetic outlasts the command that it stands before.
    const depth = last.has(command) ? '-1' : `\${BASH_SUBSHELL-0}`;
    return command?.name ? [[command.name.pos, `passk_mark=$((passk_shell = ${depth})) `]] : [];
  });
}

function lastCommandOf(node: SyntaxNode | undefined): Command | undefined {
  switch (node?.type) {
    case 'Command':
      return node;
    case 'Statement':
      return lastCommandOf(node.command);
    case 'BraceGroup':
      return lastCommandOf(node.body);
    case 'Script':
    case 'CompoundList':
    case 'AndOr':
      return lastCommandOf(node.commands.at(-1));
    default:
      return undefined;
  }
}
