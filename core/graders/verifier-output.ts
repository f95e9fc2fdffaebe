import { clip } from '../util/text.ts';

export const MAX_VERIFIER_OUTPUT = 32 * 1024;

/** As bash, other shells and Python say that a program is not installed. */
export const NOT_INSTALLED = /: (command not found|[\w.+-]+: not found)$|python[\d.]*: No module named /m;

/** The end of a program's output, which as a rule says what went wrong, as a suffix for one line of evidence. */
export function lastLine(output: string): string {
  const line = output.trim().split('\n').at(-1)?.trim();
  return line ? `: ${clip(line, 300).replaceAll('\n', ' ')}` : '';
}
