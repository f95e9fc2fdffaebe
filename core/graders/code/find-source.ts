import { posix } from 'node:path';
import { FileRefused, type Sandbox } from '../../sandbox/types.ts';
import type { ChangedFile } from '../../schemas/trace.ts';
import { classWithMethod } from './methods.ts';

const MAX_SOURCE_BYTES = 4 * 1024 * 1024;
const MAX_BLOCKS = 12;
const CODE_FILE = /\.(py|[cm]?[jt]s|[jt]sx)$/;
const NOT_THE_AGENTS = /(^|\/)(node_modules|site-packages|\.git)\/|\.d\.ts$/;
const TEST_FILE = /(^|[/._-])(tests?|spec|scratch|tmp|debug)([/._-]|$)/i;

export interface Source {
  /** In the workspace. A code block gets a made-up one, whose extension tells its language. */
  path: string;
  text: string;
  /** Where it was found, in words. */
  origin: string;
  /** For an answer: the same source with the further code block that defines a name, if there is one. */
  withDefinitionOf?(name: string): Source | undefined;
}

/** A file in the workspace, with its content where that is at hand. */
type Candidate = Pick<ChangedFile, 'path' | 'base64'>;

export async function readSource(sandbox: Sandbox, path: string): Promise<Source | undefined> {
  try {
    const { data } = await sandbox.readFile(path, MAX_SOURCE_BYTES);
    return { path, text: new TextDecoder().decode(data), origin: path };
  } catch (error) {
    if (error instanceof FileRefused) return undefined;
    throw error;
  }
}

function definesInPython(text: string, name: string): boolean {
  return new RegExp(String.raw`^(async +)?def +${escaped(name)} *[(\[]|^${escaped(name)} *= *lambda\b`, 'm').test(text);
}

function definesInScript(text: string, name: string): boolean {
  const forms = [
    String.raw`\bfunction[\s*]+NAME\s*[(<]`,
    String.raw`\b(const|let|var)\s+NAME\s*[=:](?!\s*require\()`,
    String.raw`\bexports\.NAME\s*=`,
    String.raw`\bexport\s*\{[^}]{0,500}\bas\s+NAME\b`,
    String.raw`\bmodule\.exports\s*=\s*\{[^}]{0,500}\bNAME\s*[:(]`,
  ];
  return forms.some((form) => new RegExp(form.replace('NAME', () => escaped(name))).test(text));
}

/** How a name is defined: as a function, or as a method of a class. A function is looked for first. */
const FORMS = [
  definesFunction,
  (text: string, name: string, isPython: boolean): boolean => classWithMethod(text, name, isPython) !== undefined,
];

export function definesFunction(text: string, name: string, isPython: boolean): boolean {
  return isPython ? definesInPython(text, name) : definesInScript(text, name);
}

function escaped(name: string): string {
  return name.replace(/\W/g, '\\$&');
}

/**
 * The one file that defines the function. Among several, tests come last, a file that the
 * conversation mentions first, and TypeScript before what was compiled from it. Only one is ever tried.
 */
export async function findInFiles(
  name: string,
  { sandbox, files, conversation }: { sandbox: Sandbox; files: readonly Candidate[]; conversation: string },
): Promise<Source | undefined> {
  const rank = ({ path }: Candidate): number =>
    (TEST_FILE.test(path) ? 4 : 0) + (conversation.includes(posix.basename(path)) ? 0 : 2) + (/ts$/.test(path) ? 0 : 1);
  const candidates = files
    .filter(({ path }) => CODE_FILE.test(path) && !NOT_THE_AGENTS.test(path))
    .sort((a, b) => rank(a) - rank(b));
  for (const defines of FORMS) {
    for (const { path, base64 } of candidates) {
      const text =
        base64 === null
          ? (await readSource(sandbox, path))?.text
          : new TextDecoder().decode(Buffer.from(base64, 'base64'));
      if (text !== undefined && defines(text, name, path.endsWith('.py'))) return { path, text, origin: path };
    }
  }
  return undefined;
}

/** The last code block that defines the function, since a correction follows what it corrects; or a bare answer. */
export async function findInAnswer(name: string, answer: string, prompt: string): Promise<Source | undefined> {
  const { codeBlocksIn } = await import('./code-blocks.ts');
  const codeIn = (text: string): string[] => {
    const fenced = codeBlocksIn(text);
    return fenced.length > 0 ? fenced : [text];
  };
  const written = codeIn(answer);
  const isIn = (block: string, form: (typeof FORMS)[number]): boolean =>
    form(block, name, true) || form(block, name, false);
  const defines = FORMS.find((form) => written.some((block) => isIn(block, form)));
  if (!defines) return undefined;
  const last = written.findLastIndex((block) => isIn(block, defines));
  const isPython = defines(written[last] ?? '', name, true);
  const binds = isPython ? bindsInPython : bindsInScript;
  // The prompt's imports and helpers are in scope. Its stub of the function is not, since that may have no body.
  const given = codeIn(prompt)
    .flatMap(statementsIn)
    .filter((statement) => !defines(statement, name, isPython));
  const blocks = [...given, ...written];
  const main = given.length + last;
  // An earlier draft may hold a helper, but must not declare the function or its class a second time.
  const declared = defines === definesFunction ? name : (classWithMethod(blocks[main] ?? '', name, isPython) ?? name);
  const textAt = (block: string, at: number): string =>
    at !== main && defines(block, name, isPython)
      ? block.replace(new RegExp(word(declared), 'g'), `$&_draft${at}`)
      : block;

  const sourceOf = (used: readonly number[]): Source => ({
    path: isPython ? 'answer.py' : 'answer.ts',
    text: blocks.flatMap((block, at) => (used.includes(at) ? textAt(block, at) : [])).join('\n'),
    origin: 'the answer',
    withDefinitionOf(missing) {
      const more = blocks.findLastIndex((block, at) => !used.includes(at) && binds(block, missing));
      return more >= 0 && used.length < MAX_BLOCKS ? sourceOf([...used, more]) : undefined;
    },
  });
  return sourceOf([main]);
}

/** Splits code where a line starts in the first column, unless it closes a bracket or follows a decorator. */
function statementsIn(code: string): string[] {
  return code.split(/(?<!^@.*)\n(?=[^\s)\]}])/m);
}

function bindsInPython(text: string, name: string): boolean {
  const forms = [
    '^(async +)?(def|class) +NAME',
    String.raw`^(from [\w.]+ )?import (\*|(\([^)]{0,500}|.{0,500})NAME)`,
    String.raw`^(\w+, *){0,20}NAME[^=(\n]{0,200}=(?!=)`,
  ];
  return forms.some((form) =>
    new RegExp(
      form.replace('NAME', () => word(name)),
      'm',
    ).test(text),
  );
}

function bindsInScript(text: string, name: string): boolean {
  const keyword = '(import|function|class|enum|const|let|var)';
  return new RegExp(String.raw`^(export +)?(async +)?${keyword}\b[^=(;'"]{0,500}${word(name)}`, 'm').test(text);
}

function word(name: string): string {
  return String.raw`(?<![\w$])${escaped(name)}(?![\w$])`;
}
