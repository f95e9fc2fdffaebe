import { extname } from 'node:path';
import {
  CORE_SCHEMA,
  floatCoreTag,
  intCoreTag,
  load,
  loadAll,
  mergeTag,
  NOT_RESOLVED,
  type ScalarTagDefinition,
  YAMLException,
} from 'js-yaml';
import { messageOf } from '../schemas/errors.ts';
import type { Json } from '../schemas/json.ts';
import { type Document, keyName } from './document.ts';
import { lineAt, lineFinder } from './lines.ts';
import type { Problem } from './problems.ts';
import { readText, UnreadableFile } from './read-text.ts';

export const DATA_FILE = /\.(ya?ml|jsonl?)$/i;

const MAX_DEPTH = 64;
/** Values and characters that YAML aliases may add to a file. */
const MAX_ALIAS_GROWTH = 10_000_000;

/** An id or a postcode such as 007 stays as it was written. */
function keepLeadingZeros(tag: ScalarTagDefinition<number>): ScalarTagDefinition<number> {
  return { ...tag, resolve: (source, ...rest) => (/^0\d/.test(source) ? NOT_RESOLVED : tag.resolve(source, ...rest)) };
}

const YAML_OPTIONS = {
  schema: CORE_SCHEMA.withTags(mergeTag, keepLeadingZeros(intCoreTag), keepLeadingZeros(floatCoreTag)),
  maxDepth: MAX_DEPTH,
  maxTotalMergeKeys: MAX_ALIAS_GROWTH / 10,
};

export interface ParsedFile {
  /** One for each YAML document or JSON line that is not empty. */
  documents: Document[];
  problems: Problem[];
}

/** Reads YAML, JSON or JSON lines, by the file's extension. */
export function parseFile(file: string): ParsedFile {
  const parsed: ParsedFile = { documents: [], problems: [] };
  let text: string;
  try {
    text = readText(file);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return { documents: [], problems: [{ file, message: error.reason }] };
  }
  const extension = extname(file).toLowerCase();
  const parse = extension.startsWith('.json') ? parseJson : parseYaml;
  const pieces = extension === '.jsonl' ? text.split('\n') : [text];
  for (const [linesBefore, piece] of pieces.entries()) {
    if (piece.trim() === '') continue;
    try {
      const values = parse(piece);
      checkSize(values, piece.length + MAX_ALIAS_GROWTH);
      const lineOf = lineFinder(piece);
      for (const [index, value] of values.entries()) {
        if (value === null) continue;
        parsed.documents.push({
          value,
          locate: (path = []) => ({ file, line: linesBefore + lineOf([index, ...path]), key: keyName(path) }),
        });
      }
    } catch (error) {
      const { line, message } = explainParseError(error, piece);
      parsed.problems.push({ file, line: linesBefore + line, message });
    }
  }
  return parsed;
}

function parseYaml(text: string): Json[] {
  return loadAll(text, YAML_OPTIONS) as Json[];
}

function parseJson(text: string): Json[] {
  const value: Json = JSON.parse(text);
  try {
    // JSON.parse keeps the last of two equal keys, which would drop a check in silence.
    load(text);
  } catch (error) {
    if (error instanceof YAMLException && error.reason.startsWith('duplicated')) throw error;
  }
  return [value];
}

/** Walks the values as they will be stored, with every alias written out. */
function checkSize(values: Json[], maxSize: number): void {
  let size = 0;
  function visit(value: Json, depth: number): void {
    size += typeof value === 'string' ? value.length + 1 : 1;
    if (size > maxSize) throw new RangeError('Its aliases expand too far. Move shared values to defaults or fixtures.');
    if (depth > MAX_DEPTH) throw new RangeError(`It nests over ${MAX_DEPTH} levels deep. Flatten it.`);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw new RangeError(`It holds the number ${value}, which JSON cannot store. Put it in quotes.`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (!Array.isArray(value)) for (const key in value) size += key.length;
    for (const item of Object.values(value)) visit(item, depth + 1);
  }
  visit(values, 0);
}

function explainParseError(error: unknown, text: string): { line: number; message: string } {
  if (text.includes('\0')) return { line: 1, message: 'The file is not UTF-8 text. Save it as UTF-8.' };
  if (error instanceof YAMLException) {
    const mend = error.reason.startsWith('duplicated')
      ? 'Give each key once.'
      : 'Check the indentation, and put text in quotes if it holds ": " or starts with a symbol.';
    return { line: (error.mark?.line ?? 0) + 1, message: `Cannot be parsed: ${error.reason}. ${mend}` };
  }
  if (!(error instanceof SyntaxError)) return { line: 1, message: messageOf(error) };
  const reason = error.message.replace(/ (in JSON )?at position.*/s, '').replace(/\s+/g, ' ');
  return {
    line: lineAt(text, offsetOfJsonError(error.message, text)),
    message: `Not valid JSON: ${reason}. Look for a missing quote or bracket, a comment, or a comma too many.`,
  };
}

/** V8 gives either a position, or an excerpt that starts ten characters before it. */
function offsetOfJsonError(message: string, text: string): number {
  const position = /at position (\d+)/.exec(message)?.[1];
  if (position) return Number(position);
  const excerpt = /, \.\.\."(.*)"(\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  if (excerpt) return text.indexOf(excerpt) + 10;
  return message.includes('end of JSON') ? text.trimEnd().length : 0;
}
