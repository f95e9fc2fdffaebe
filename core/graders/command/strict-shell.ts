import { forEachChild, parse, type Statement, type SyntaxNode } from 'unbash';
import { sourcingMarks } from './sourcing.ts';

/** A stage that writes more than this after its reader has finished is taken to be endless, like `yes`. */
const DRAIN_BYTES = 16 * 2 ** 20;
const ENDS_IN_JUMP = /\b(exit|return|continue|break)\b/;
const READS_STATUS = /\$\{?(\?|PIPESTATUS)/;

/**
 * Rewrites a shell command so that any failing line or pipe stage fails it. `set -e -o pipefail` does most of that,
 * but it ignores a line such as `a && b` or `! a`, and it fails `a | grep -q x` when grep closes the pipe early.
 * So such lines get an explicit check, and each reader's unread input is drained, for at most `drainSeconds`.
 */
export function strictShell(command: string, drainSeconds: number): string {
  const insertions: [position: number, text: string][] = [];
  const textOf = ({ pos, end }: SyntaxNode): string => command.slice(pos, end);

  function checkLines(lines: readonly Statement[], isTopLevel: boolean): void {
    lines.forEach(({ command: line, background }, index) => {
      const next = lines[index + 1];
      if (background || (isTopLevel && !next)) return;
      if (next && READS_STATUS.test(textOf(next).split('\n', 1)[0] ?? '')) {
        insertions.push([line.end, ' && :']);
        return;
      }
      const isNegated = line.type === 'Pipeline' && line.prefixes.some(({ type }) => type === 'Negation');
      // `grep -q bad file && exit 1` is a condition, and so is most of what a loop or a function joins with `&&`.
      const isChain = isTopLevel && line.type === 'AndOr' && !ENDS_IN_JUMP.test(textOf(line.commands.at(-1) ?? line));
      if (isNegated || isChain) insertions.push([line.end, '; passk_status']);
    });
  }

  function visit(node: SyntaxNode): void {
    // The positions inside escaped backticks are not those of the command.
    if (node.type === 'Script' && node.source !== undefined) return;
    forEachChild(node, visit);
    if (node.type === 'Script' || node.type === 'CompoundList') checkLines(node.commands, node === script);
    if (node.type !== 'Pipeline' || node.commands.length < 2) return;
    node.commands.forEach((stage, index) => {
      const handler = index === 0 ? 'passk_stage' : `'passk_stage drain'`;
      insertions.push([stage.pos, `{ trap ${handler} EXIT; `], [stage.end, '; }']);
    });
  }

  const script = parse(command);
  // The shell itself reports a syntax error best.
  if (!script.errors?.length) {
    visit(script);
    insertions.push(...sourcingMarks(script));
  }
  let rewritten = '';
  let copied = 0;
  for (const [position, text] of insertions.sort(([a], [b]) => a - b)) {
    rewritten += command.slice(copied, position) + text;
    copied = position;
  }
  return preludeOf(drainSeconds) + rewritten + command.slice(copied);
}

/** It is one line, so that the shell's messages keep the author's line numbers. Status 141 is death by SIGPIPE. */
function preludeOf(drainSeconds: number): string {
  return [
    'command set -o pipefail 2>/dev/null',
    'set -e',
    'passk_status() { return $?; }',
    `passk_stage() { set -- $? "\${1-}"; [ -z "$2" ] || timeout ${Math.ceil(drainSeconds)} head -c ${DRAIN_BYTES} >/dev/null 2>&1 || :`,
    '[ "$1" != 141 ] || exit 0',
    'exit "$1"; }',
    '',
  ].join('; ');
}
