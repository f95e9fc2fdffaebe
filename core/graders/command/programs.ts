import { type Command, parse, type SyntaxNode } from 'unbash';

/** After one of these a command may do without a program, or get it from the agent. */
const INDIRECT = new Set(['.', 'source', 'eval', 'exit']);
/** A name that the shell looks up, or an absolute path. A relative path leads to the agent's own work. */
const PROGRAM = /^(\w[\w.+-]*|\/[\w./+-]+)$/;
/** Any other module may be the agent's own. */
const PYTHON_TOOL =
  /^(python[\d.]*) (?:-[BbuqE]+ )*-m ?(pytest|nose2?|coverage|tox|nox|behave|mypy|pyright|flake8|pyflakes|pylint|ruff|black)(?: |$)/;
const MAY_INSTALL = /install|\bv(irtual ?)?env|PYTHONPATH/i;
const IN_EVERY_SHELL = new Set(['cd', 'echo', 'export', 'false', 'set', 'test', 'true']);

/** The programs that a shell command is sure to call. One may be `python3 -m NAME`, unless the prompt may supply that. */
export function programsIn(command: string, prompt: string): string[] {
  const script = parse(command);
  const commands = script.errors?.length || /\bPATH\b/.test(command) ? undefined : straightCommandsOf(script);
  const steps = commands?.map(wordsOf) ?? [];
  if (steps.some(([name = '']) => INDIRECT.has(name))) return [];
  const programs = steps.flatMap(([name = '']) => (PROGRAM.test(name) ? name : []));
  const modules = MAY_INSTALL.test(`${command}\n${prompt}`) ? [] : pythonToolsIn(steps.map((words) => words.join(' ')));
  return [...new Set([...programs, ...modules])].filter((program) => !IN_EVERY_SHELL.has(program));
}

/** The commands that must all succeed. Undefined where the script branches, loops or defines something. */
function straightCommandsOf(node: SyntaxNode): Command[] | undefined {
  const allOf = (nodes: readonly SyntaxNode[]): Command[] | undefined => {
    const parts = nodes.map(straightCommandsOf);
    return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
  };
  switch (node.type) {
    case 'Command':
      // A here-document is often a script, which may make a program.
      return node.redirects.some(({ type }) => type === 'HereDoc') ? undefined : [node];
    case 'TestCommand':
      return [];
    case 'Statement':
      return node.background ? [] : straightCommandsOf(node.command);
    case 'Pipeline':
      return node.prefixes.length > 0 ? [] : allOf(node.commands);
    case 'AndOr':
      return node.operators.includes('||') ? undefined : allOf(node.commands);
    case 'Script':
      return allOf(node.commands);
    default:
      return undefined;
  }
}

function wordsOf({ name, args }: Command): string[] {
  const words = [name?.text ?? '', ...args.map(({ text }) => text)];
  return words[0] === 'exec' ? words.slice(1) : words;
}

/** A script that runs earlier may install the tool. */
function pythonToolsIn(steps: readonly string[]): string[] {
  const script = steps.findIndex((step) => /\.sh\b|\bmake\b|\bsetup\b/.test(step));
  return steps.slice(0, script < 0 ? undefined : script).flatMap((step) => {
    const [, python, tool] = PYTHON_TOOL.exec(step) ?? [];
    return tool ? `${python} -m ${tool}` : [];
  });
}
