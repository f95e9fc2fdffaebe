import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { isObject, type Json, type JsonObject } from '../schemas/json.ts';
import { type Document, keyName, valueAt } from './document.ts';
import type { ParsedFile } from './parse.ts';
import { type Problem, shownPath, suggestName } from './problems.ts';
import { Scalar } from './scalars.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { readTable, TABLE_FILE } from './table.ts';

/** `{{column}}` or `{{column | text}}`. A backslash before the braces keeps them as they are. */
const PLACEHOLDER = /\\\{\{|\{\{([^{}|]*)(?:\|([^{}]*))?\}\}/;
/** An empty cell leaves these unset. Anywhere else it is empty text, so that it never drops a check. */
const LABELS = ['description', 'category', 'tags', 'difficulty', 'trials'];
/** A null would remove a check, so there it is empty text too. Within the data that a check compares, it stays null. */
const CHECK = /^(expect|constraints|graders|verification)\b/;
const DATA_IN_CHECK =
  /^(expect\.(final_state|calls|answer\.json\.matches)|constraints\.allowed_arguments|verification\.test_cases)[.[]/;
const MAX_FILLED_CHARACTERS = 256_000_000;

type Fill<T = Json> = (row: Json | undefined) => T;

interface Expansion extends ParsedFile {
  /** The real path of the table. */
  table?: string;
}

/** Makes one task for each row of the table that the task's `each` names. Any other task is returned as it is. */
export function expandTemplate(task: Document, file: string, folder: SuiteFolder): Expansion {
  if (!isObject(task.value) || !('each' in task.value)) return { documents: [task], problems: [] };
  const { each, ...template } = task.value;
  let table: string;
  try {
    table = findTable(each, file, folder);
  } catch (error) {
    return { documents: [], problems: [{ ...task.locate(['each']), message: messageOf(error) }] };
  }
  const rows = folder.once(`table ${table}`, () => readTable(table));
  if (rows.problems.length > 0) return { table, documents: [], problems: rows.problems };

  const compiler = new TemplateCompiler(task, table, rows.documents);
  const fill = compiler.compile(template, []);
  if (compiler.problems.length > 0) return { table, documents: [], problems: compiler.problems };
  const documents = rows.documents.map((row) => new RowTask(task, row, fill ? fill(row.value) : template));
  return { table, documents, problems: [] };
}

function findTable(each: Json | undefined, file: string, folder: SuiteFolder): string {
  if (typeof each !== 'string' || !TABLE_FILE.test(each)) {
    throw new UsageError('Give the path of a .csv, .tsv, .jsonl or .json file. Save a workbook as CSV UTF-8.');
  }
  const beside = resolve(dirname(file), each);
  return folder.resolve(!existsSync(resolve(folder.path, each)) && existsSync(beside) ? beside : each);
}

/** A task made from a row. An error in a filled value is placed at the row, and any other once, at the template. */
class RowTask implements Document {
  readonly value: Json;
  readonly #template: Document;
  readonly #row: Document;

  constructor(template: Document, row: Document, value: Json) {
    this.#template = template;
    this.#row = row;
    const emptyLabels = LABELS.filter((key) => valueAt(value, [key]) === '');
    this.value = value;
    for (const key of emptyLabels) delete (value as JsonObject)[key];
  }

  locate(path: readonly PropertyKey[] = []): ReturnType<Document['locate']> {
    const known = path.findLastIndex((_key, index) => valueAt(this.#template.value, path.slice(0, index + 1)) != null);
    const written = valueAt(this.#template.value, path.slice(0, known + 1));
    const isFilled = path.length === 0 || (typeof written === 'string' && PLACEHOLDER.test(written));
    return isFilled ? { ...this.#row.locate(), key: keyName(path) } : this.#template.locate(path);
  }
}

/** Turns a template into a function of a row once, so that the parts with no placeholder are shared by all rows. */
class TemplateCompiler {
  readonly problems: Problem[] = [];
  readonly #task: Document;
  readonly #table: string;
  readonly #rows: Document[];
  readonly #columns = new Set<string>();
  #characters = 0;

  constructor(task: Document, table: string, rows: Document[]) {
    this.#task = task;
    this.#table = table;
    this.#rows = rows;
    for (const { value } of rows) for (const column of Object.keys(value ?? {})) this.#columns.add(column);
    this.#columns.delete('');
  }

  /** Returns undefined for a value with nothing to fill. */
  compile(value: Json, path: PropertyKey[]): Fill | undefined {
    if (typeof value === 'string') return this.#compileText(value, path);
    if (Array.isArray(value)) {
      const fills = value.map((item, index) => this.compile(item, [...path, index]));
      if (!fills.some(Boolean)) return undefined;
      return (row) => value.map((item, index) => (fills[index] ? fills[index](row) : item));
    }
    if (!isObject(value)) return undefined;
    const entries = Object.entries(value).map(([key, item]) => {
      return { key, item, fillKey: this.#compileText(key, [...path, key]), fill: this.compile(item, [...path, key]) };
    });
    if (!entries.some(({ fillKey, fill }) => fillKey ?? fill)) return undefined;
    return (row) =>
      Object.fromEntries(
        entries.map(({ key, item, fillKey, fill }) => [fillKey ? asText(fillKey(row)) : key, fill ? fill(row) : item]),
      );
  }

  #compileText(text: string, path: PropertyKey[]): Fill | undefined {
    const matches = [...text.matchAll(new RegExp(PLACEHOLDER, 'g'))];
    if (matches.length === 0) return undefined;
    this.#count(text.length * this.#rows.length, path);
    const parts: Fill[] = [];
    let done = 0;
    for (const { 0: placeholder, 1: column, 2: filter, index } of matches) {
      if (filter !== undefined && filter.trim() !== 'text') {
        this.#report(
          path,
          `The only filter is "text", not "${filter.trim()}". To keep the braces as text, write \\{{.`,
        );
      }
      const before = text.slice(done, index);
      const cell = column === undefined ? (): string => '{{' : this.#compileColumn(column.trim(), path);
      // A placeholder that is the whole value keeps the cell's type.
      if (placeholder === text && !filter) return cell;
      parts.push((row) => before + asText(cell(row)));
      done = index + placeholder.length;
    }
    const after = text.slice(done);
    return (row) => parts.reduce((filled, part) => filled + String(part(row)), '') + after;
  }

  #compileColumn(name: string, path: PropertyKey[]): Fill {
    const columns = [...this.#columns];
    const exact = this.#columns.has(name) ? name : columns.find((column) => fold(column) === fold(name));
    const keys = exact === undefined ? name.split('.') : [exact];
    if (!this.#columns.has(keys[0] ?? '')) {
      const fix = `${suggestName(name, columns)} To keep the braces as text, write \\{{.`;
      this.#report(path, `${shownPath(this.#table)} has no column "${name}". ${fix}`);
      return () => null;
    }
    const lacking = this.#rows.find(({ value }) => valueAt(value, keys) === undefined);
    if (lacking) this.problems.push({ ...lacking.locate(), message: `This row has no "${name}". Add it to each row.` });
    for (const { value } of this.#rows) this.#count(asText(valueAt(value, keys) ?? null).length, path);
    const key = keyName(path) ?? '';
    const mayBeNull = !CHECK.test(key) || DATA_IN_CHECK.test(key);
    return (row) => valueAt(row, keys) ?? (mayBeNull ? null : '');
  }

  #count(characters: number, path: PropertyKey[]): void {
    const wasWithinLimit = this.#characters <= MAX_FILLED_CHARACTERS;
    this.#characters += characters;
    if (wasWithinLimit && this.#characters > MAX_FILLED_CHARACTERS) {
      this.#report(
        path,
        'The rows fill over 256 million characters. Move shared text to the system prompt or to files.',
      );
    }
  }

  #report(path: PropertyKey[], message: string): void {
    this.problems.push({ ...this.#task.locate(path), message });
  }
}

/** Spreadsheets head a column "Order ID" as readily as order_id. */
function fold(column: string): string {
  return column.toLowerCase().replace(/[\s_-]+/g, '_');
}

function asText(value: Json): string {
  if (value === null) return '';
  return typeof value === 'object' && !(value instanceof Scalar) ? JSON.stringify(value) : String(value);
}
