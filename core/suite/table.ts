import { extname } from 'node:path';
import { CsvError, parse } from 'csv-parse/sync';
import { isObject, type Json } from '../schemas/json.ts';
import { count } from '../util/text.ts';
import { type Document, itemsOf } from './document.ts';
import { type ParsedFile, parseFile, problemOf } from './parse.ts';
import { ParseError } from './parse-limits.ts';
import { readText } from './read-text.ts';
import { Scalar } from './scalars.ts';

export const SPREADSHEET_FILE = /\.[ct]sv$/i;
export const TABLE_FILE = /\.([ct]sv|jsonl?)$/i;
export const MAX_ROWS = 200_000;

const TOO_MANY_ROWS = `A table holds at most ${count(MAX_ROWS, 'row')}. Split it between suites.`;
const SEPARATORS = [',', ';', '\t', '|'];

/** What to tell someone who gave a spreadsheet where a task file belongs. */
export function spreadsheetAdvice(path: string): string {
  return (
    'A table is not a task file. Write a YAML task that names it and uses its columns, such as: ' +
    `{ each: ${path}, input: "{{question}}", expect: { answer: { contains: "{{answer}}" } } }`
  );
}

/** Reads a CSV, TSV, JSON or JSONL table. Each document is one row: a map from column to value. */
export function readTable(file: string): ParsedFile {
  try {
    const table = SPREADSHEET_FILE.test(file) ? { documents: readSpreadsheet(file), problems: [] } : readRecords(file);
    if (table.documents.length + table.problems.length === 0) throw new ParseError('The table has no rows. Add one.');
    return table;
  } catch (error) {
    return { documents: [], problems: [problemOf(file, error)] };
  }
}

function readRecords(file: string): ParsedFile {
  const isTooLong = /\.jsonl$/i.test(file) && (readText(file).match(/^[ \t]*\S/gm)?.length ?? 0) > MAX_ROWS;
  if (isTooLong) throw new ParseError(TOO_MANY_ROWS);
  const { documents, problems } = parseFile(file);
  const rows = documents.flatMap(itemsOf);
  if (rows.length > MAX_ROWS) throw new ParseError(TOO_MANY_ROWS);
  const other = rows.find(({ value }) => !isObject(value));
  if (other) throw new ParseError('A row must be an object of columns, such as {"id": 1}.', other.locate().line);
  return { documents: rows, problems };
}

function readSpreadsheet(file: string): Document[] {
  const rows: Document[] = [];
  let header: string[] | undefined;
  forEachRecord(file, (cells, line) => {
    if (!header) {
      header = checkHeader(cells, line);
      return;
    }
    if (rows.length === MAX_ROWS) throw new ParseError(TOO_MANY_ROWS, line);
    checkRow(cells, header, line);
    const value = Object.fromEntries(header.map((column, index) => [column, readCell(cells[index] ?? '')]));
    rows.push({ value, locate: () => ({ file, line }) });
  });
  return rows;
}

/** Calls `onRecord` for each row that is not blank, with the line on which it starts. */
function forEachRecord(file: string, onRecord: (cells: string[], line: number) => void): void {
  const text = readText(file);
  // Excel reads and writes the separator in a first line such as "sep=;".
  const declared = /^"?sep=(.)"?\n/i.exec(text)?.[1];
  const delimiter = declared ?? separatorOf(text, extname(file).toLowerCase() === '.tsv' ? '\t' : ',');
  let line = 1;
  try {
    parse(text, {
      delimiter,
      record_delimiter: '\n',
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record: (record: string[], { lines }) => {
        const cells = record.map((cell) => cell.trim());
        if (cells.some(Boolean) && !(declared && line === 1)) onRecord(cells, line);
        line = lines + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new ParseError('A quote in this row is not closed. Inside a quoted cell, write a quote as "".', line);
  }
}

/** The separator that the header uses most, outside quotes. */
function separatorOf(text: string, usual: string): string {
  const header = /^.*[^\s,;|"].*$/m.exec(text.slice(0, 100_000).replace(/"[^"]*"/g, 'x'))?.[0] ?? '';
  const uses = (separator: string): number => header.split(separator).length;
  return SEPARATORS.reduce((best, separator) => (uses(separator) > uses(best) ? separator : best), usual);
}

function checkHeader(columns: string[], line: number): string[] {
  const seen = new Set<string>();
  const repeat = columns.find((column) => column !== '' && seen.size === seen.add(column).size);
  if (repeat !== undefined) throw new ParseError(`Two columns are named "${repeat}". Rename one.`, line);
  return columns;
}

function checkRow(cells: string[], header: string[], line: number): void {
  const named = header.findLastIndex(Boolean) + 1;
  if (cells.length < named || cells.slice(header.length).some(Boolean)) {
    throw new ParseError(
      `This row has ${count(cells.length, 'cell')}, and the header has ${header.length}. The first row must name ` +
        'the columns, and a cell that holds the separator must be in quotes.',
      line,
    );
  }
  if (named > 1 && header.every((column, index) => column === (cells[index] ?? ''))) {
    throw new ParseError('This row repeats the header. Remove it.', line);
  }
}

/** A cell is text, and also a number or a boolean if it is plainly written as one. 007 and 1e5 are only text. */
function readCell(cell: string): Json {
  if (/^(true|false)$/i.test(cell)) return Scalar.of(cell, cell.toLowerCase());
  if (!/^-?(0|[1-9]\d*)(\.\d+)?$/.test(cell)) return cell;
  return String(Number(cell)) === cell ? Number(cell) : Scalar.of(cell);
}
