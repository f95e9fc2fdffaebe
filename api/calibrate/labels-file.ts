import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import { isObject, type Json, tryParseJson } from '../../core/schemas/json.ts';
import { readText } from '../../core/suite/read-text.ts';
import { printable } from '../../core/util/text.ts';

export interface Row {
  line: number;
  /** Trimmed text, by column in lower case. */
  cells: Map<string, string>;
}

export function formatOf(file: string): 'csv' | 'jsonl' {
  if (!/\.(csv|jsonl)$/i.test(file)) throw new UsageError(`${file}: A labels file ends in .csv or .jsonl.`);
  return /\.csv$/i.test(file) ? 'csv' : 'jsonl';
}

export async function writeRows(file: string, rows: Record<string, Json>[]): Promise<void> {
  // The byte order mark tells Excel that the text is UTF-8.
  const text =
    formatOf(file) === 'csv'
      ? stringify(rows, { header: true, bom: true, escape_formulas: true, cast: { string: printable } })
      : rows.map((row) => `${JSON.stringify(row)}\n`).join('');
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text, { flag: 'wx' });
}

export function readRows(file: string): Row[] {
  const text = readText(file);
  const rows = formatOf(file) === 'csv' ? csvRows(file, text) : jsonRows(file, text);
  return rows.filter(({ cells }) => [...cells.values()].some(Boolean));
}

function rowOf(line: number, entries: [string, unknown][]): Row {
  const columnOf = (name: string): string => name.trim().toLowerCase().replace(/[ -]/g, '_');
  return { line, cells: new Map(entries.map(([name, cell]) => [columnOf(name), String(cell ?? '').trim()])) };
}

function jsonRows(file: string, text: string): Row[] {
  return text.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const value = tryParseJson(line);
    if (!isObject(value))
      throw new UsageError(`${file}:${index + 1}: The line is not a JSON object. Keep each on one line.`);
    return rowOf(index + 1, Object.entries(value));
  });
}

function csvRows(file: string, text: string): Row[] {
  const lines = text.split('\n');
  const headerAt = lines.findIndex((line) => /task[ _-]id/i.test(line));
  if (headerAt < 0) throw new UsageError(`${file}: There is no task_id column. Keep the header that calibrate wrote.`);
  const delimiter = /[,;\t|]/.exec(lines[headerAt] ?? '')?.[0] ?? ',';
  const rows: Row[] = [];
  try {
    parse<null, Record<string, string>>(lines.slice(headerAt).join('\n'), {
      delimiter,
      columns: true,
      trim: true,
      skip_empty_lines: true,
      relax_column_count_less: true,
      on_record(record, { lines: lastLine }) {
        const breaks = Object.values(record).join('').split('\n').length - 1;
        rows.push(rowOf(headerAt + lastLine - breaks, Object.entries(record)));
        return null;
      },
    });
  } catch (error) {
    throw new UsageError(`${file}: The file is not valid CSV. ${messageOf(error)}`);
  }
  return rows;
}
