import { extname } from 'node:path';
import { messageOf } from '../schemas/errors.ts';
import type { Json } from '../schemas/json.ts';
import { type Document, keyName } from './document.ts';
import { parseJsonDocument } from './parse-json.ts';
import { checkLimits, ParseError } from './parse-limits.ts';
import { parseYaml } from './parse-yaml.ts';
import { Positions } from './positions.ts';
import type { Problem } from './problems.ts';
import { readText, UnreadableFile } from './read-text.ts';

export const DATA_FILE = /\.(ya?ml|jsonl?)$/i;

export interface ParsedFile {
  /** One for each YAML document or JSON line that is not empty. */
  documents: Document[];
  problems: Problem[];
}

/** Reads YAML, JSON or JSON lines, by the file's extension. */
export function parseFile(file: string): ParsedFile {
  try {
    const text = readText(file);
    const extension = extname(file).toLowerCase();
    if (extension === '.jsonl') return parseJsonLines(file, text);
    if (text.trim() === '') return { documents: [], problems: [] };
    const values = extension === '.json' ? [parseJsonDocument(text)] : parseYaml(text);
    if (extension !== '.json') checkLimits(values, text);
    return { documents: documentsOf(file, text, values), problems: [] };
  } catch (error) {
    return { documents: [], problems: [problemOf(file, error)] };
  }
}

function documentsOf(file: string, text: string, values: Json[]): Document[] {
  let positions: Positions | undefined;
  const documents = values.map(
    (value, index): Document => ({
      value,
      locate(path = []) {
        positions ??= new Positions(text);
        return { file, line: positions.lineOf(index, path), key: keyName(path) };
      },
    }),
  );
  return documents.filter(({ value }) => value !== null);
}

function parseJsonLines(file: string, text: string): ParsedFile {
  const parsed: ParsedFile = { documents: [], problems: [] };
  for (const [index, json] of text.split('\n').entries()) {
    if (json.trim() === '') continue;
    const line = index + 1;
    try {
      const value = parseJsonDocument(json);
      if (value !== null) parsed.documents.push({ value, locate: (path = []) => ({ file, line, key: keyName(path) }) });
    } catch (error) {
      parsed.problems.push({ ...problemOf(file, error), line });
    }
  }
  return parsed;
}

export function problemOf(file: string, error: unknown): Problem {
  if (error instanceof UnreadableFile) return { file, message: error.reason };
  return { file, line: error instanceof ParseError ? error.line : 1, message: messageOf(error) };
}
