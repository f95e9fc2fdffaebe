import { printable } from '../core/util/text.ts';

/** Lines on standard output, with anyone's text made safe for a terminal. */
export function print(...lines: string[]): void {
  console.log(printable(lines.join('\n')));
}

const CLEAR_LINE = '\r\x1b[K';
let hasStatusLine = false;

/** Shows a line on a terminal until the next one, or a notice, replaces it. */
export function showStatusLine(line: string): void {
  process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  hasStatusLine = true;
}

export function clearStatusLine(): void {
  if (hasStatusLine) process.stderr.write(CLEAR_LINE);
  hasStatusLine = false;
}

export function printNotice(message: string): void {
  clearStatusLine();
  console.error(printable(message));
}

/** Indented for a person at a terminal, and compact for a program. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined);
  // JSON leaves some control characters raw. Their escapes mean the same to a parser.
  process.stdout.write(`${process.stdout.isTTY ? printable(json) : json}\n`);
}
