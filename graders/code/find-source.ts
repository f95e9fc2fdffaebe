import { posix } from 'node:path';
import type { ChangedFile } from '../../domain/trace.ts';
import { FileRefused, type Sandbox } from '../../sandbox/types.ts';

const MAX_SOURCE_BYTES = 4 * 1024 * 1024;
const CODE_FILE = /\.(py|[cm]?[jt]s|[jt]sx)$/;
const NOT_THE_AGENTS = /(^|\/)(node_modules|site-packages|\.git)\/|\.d\.ts$/;
const TEST_FILE = /(^|[/._-])(tests?|spec|scratch|tmp|debug)([/._-]|$)/i;
const CODE_BLOCK = /^([ \t]*)(`{3,}|~{3,})[^\n`]*\n([\s\S]*?)(?:\2|(?![\s\S]))/gm;

export interface Source {
  /** In the workspace. A code block gets a made-up one, whose extension tells its language. */
  path: string;
  text: string;
  /** Where it was found, in words. */
  origin: string;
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
  for (const { path, base64 } of candidates) {
    const text =
      base64 === null
        ? (await readSource(sandbox, path))?.text
        : new TextDecoder().decode(Buffer.from(base64, 'base64'));
    const defines = path.endsWith('.py') ? definesInPython : definesInScript;
    if (text !== undefined && defines(text, name)) return { path, text, origin: path };
  }
  return undefined;
}

/** The last code block that defines the function, since a correction follows what it corrects; or a bare answer. */
export function findInAnswer(name: string, answer: string): Source | undefined {
  const blocks = [...answer.matchAll(CODE_BLOCK)].map(([, indent = '', , code = '']) =>
    code.replace(new RegExp(`^${indent}`, 'gm'), ''),
  );
  for (const text of blocks.length > 0 ? blocks.reverse() : [answer]) {
    if (definesInPython(text, name)) return { path: 'answer.py', text, origin: 'the answer' };
    if (definesInScript(text, name)) return { path: 'answer.ts', text, origin: 'the answer' };
  }
  return undefined;
}
