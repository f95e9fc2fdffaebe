import { printable } from '../core/util/text.ts';

/** Lines on standard output, with anyone's text made safe for a terminal. */
export function print(...lines: string[]): void {
  console.log(printable(lines.join('\n')));
}

export function printNotice(message: string): void {
  console.error(printable(message));
}

/** Indented for a person at a terminal, and compact for a program. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined);
  // JSON leaves some control characters raw. Their escapes mean the same to a parser.
  process.stdout.write(`${process.stdout.isTTY ? printable(json) : json}\n`);
}
