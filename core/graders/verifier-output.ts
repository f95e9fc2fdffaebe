import { stripVTControlCharacters } from 'node:util';

export const MAX_VERIFIER_OUTPUT = 32 * 1024;

/** As bash, other shells and Python say that a program is not installed. */
export const NOT_INSTALLED = /: (command not found|[\w.+-]+: not found)$|python[\d.]*: No module named /m;

/** What the exit guards print. A traceback also quotes the guard's source, where the text follows a quotation mark. */
const GUARD_LINE = /(?<!")\bpassk: .*/;
/** What Node's guard prints where it cannot tell whether a test that passed has finished. */
export const GUARD_DOUBT = /^passk doubts: (.*)/m;
const ERROR_LINE = /^(not ok |FAIL|ERROR|✖|●|E {3})|^[\w.]*([Ee]rror|Exception)( \[\w+\])?:/;
/** Stack frames, rules, and the trailers of Node, npm and TAP. */
const NOISE = /^(at |Node\.js v|npm (notice|warn)|# |1\.\.\d|[^\p{L}\p{N}]*$)/u;

export function oneLine(text: string, maxLength: number): string {
  const line = text.trim().replace(/\s*\n\s*/g, ' ⏎ ');
  return line.length > maxLength ? `${line.slice(0, maxLength).replace(/\p{Surrogate}$/u, '')}…` : line;
}

/** The last errors in a program's output and its closing line, as a suffix for one line of evidence. */
export function usefulEnd(output: string): string {
  const text = stripVTControlCharacters(output);
  const guardLine = GUARD_LINE.exec(text)?.[0];
  if (guardLine) return `: ${oneLine(guardLine.slice('passk: '.length), 300)}`;
  const raw = text.split('\n').filter((line) => !NOISE.test(line.trim()));
  const lines = raw.map((line) => line.trim().replace(/^=+ (.*) =+$/, '$1'));
  const errors = lines.flatMap((line, index) => {
    if (!ERROR_LINE.test(line)) return [];
    // The values of a failed comparison often come on the next lines.
    return /(:|\|-)$/.test(line)
      ? lines
          .slice(index, index + 3)
          .filter((part) => !/^\w+: (?!\|)/.test(part) || part === line)
          .join(' ')
      : line;
  });
  // An indented line is a detail of what came before it.
  const closing = lines[errors.length > 0 ? raw.findLastIndex((line) => /^\S/.test(line)) : lines.length - 1];
  const shown = errors.slice(-2);
  if (closing && !shown.some((line) => line.includes(closing))) shown.push(closing);
  return shown.length > 0 ? `: ${shown.map((line) => oneLine(line, 200)).join(' | ')}` : '';
}
