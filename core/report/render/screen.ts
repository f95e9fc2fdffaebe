import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { printable } from '../../util/text.ts';
import type { Table } from '../words.ts';

type Style = Parameters<typeof styleText>[0];

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Anyone's text, safe for a terminal and on one line. */
export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, ' ');
}

function widthOf(text: string): number {
  // Measuring takes microseconds, and a table of tasks can have a million cells.
  return /^[ -~–]*$/.test(text) ? text.length : stringWidth(text);
}

/** The first `textColumns` columns are set flush left, and the rest, being numbers, flush right. */
export function tableLines({ head, rows }: Table, textColumns = 1): string[] {
  const cells = [head, ...rows].map((row) => row.map(oneLine));
  const widths = head.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
  return cells.map((row, index) => {
    const padded = row.map((cell, column) => {
      const gap = ' '.repeat((widths[column] ?? 0) - widthOf(cell));
      return column < textColumns ? cell + gap : gap + cell;
    });
    const line = padded.join('  ').trimEnd();
    return index === 0 ? paint('dim', line) : line;
  });
}

/** Blocks of lines, with an empty line between those that have any. */
export function paragraphs(blocks: readonly (readonly string[])[]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
