import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import { isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import { valueAt } from '../../suite/document.ts';
import { isFolder, listNames } from '../../suite/layout.ts';
import { DATA_FILE, parseFile } from '../../suite/parse.ts';
import { MAX_DEPTH } from '../../suite/parse-limits.ts';
import { parseYaml } from '../../suite/parse-yaml.ts';
import { describePlace } from '../../suite/problems.ts';
import { readText } from '../../suite/read-text.ts';
import { resolveScalars } from '../../suite/scalars.ts';

/** Values that references may add to a file. */
const MAX_REFERRED_VALUES = 2_000_000;

/** Code that only promptfoo can call, with or without a function's name. */
export const SCRIPT_FILE = /\.([cm]?[jt]s|py|rb|go|sh)(:[\w.]+)?$/i;

export const isFileUrl = (value: unknown): value is `file://${string}` =>
  typeof value === 'string' && value.startsWith('file://');

/** The files that a path names, in order. Its last part may be a glob. */
export function filesAt(folder: string, written: string): string[] {
  if (SCRIPT_FILE.test(written)) throw new UsageError(`${written} is code, which passk does not run on your machine.`);
  if (/^(?!file:)\w+:\/\//.test(written)) throw new UsageError(`${written} is not a local file. Download it first.`);
  const path = resolve(folder, written.replace(/^file:\/\//, ''));
  if (!/[*{]/.test(basename(path))) return [path];
  const names = isFolder(dirname(path)) ? listNames(dirname(path)) : [];
  const matches = names.filter((name) => picomatch.isMatch(name, basename(path)));
  if (matches.length === 0) throw new UsageError(`No file matches ${written}. A glob may stand only in a file's name.`);
  return matches.sort().map((name) => join(dirname(path), name));
}

/** A YAML, JSON or JSONL file's value, with each `$ref` into the same file written out. */
export function readData(path: string): Json {
  if (!DATA_FILE.test(path)) throw new UsageError(`${path} is not YAML, JSON or JSONL. Save it as one of them.`);
  const { documents, problems } = parseFile(path);
  if (problems[0]) throw new UsageError(`${describePlace(problems[0])}: ${problems[0].message}`);
  const values = documents.map(({ value = null }) => resolveScalars(value));
  const isLines = /\.jsonl$/i.test(path);
  if (!isLines && values.slice(1).some(Boolean))
    throw new UsageError(`${path} holds several documents. Make them one.`);
  const root = isLines ? values : (values[0] ?? null);
  let referred = 0;

  function expand(value: Json, depth: number, isReferred = false): Json {
    if (isReferred) referred++;
    if (depth > MAX_DEPTH || referred > MAX_REFERRED_VALUES) throw new UsageError(`${path}: A $ref expands too far.`);
    const expandItem = (item: Json): Json => expand(item, depth + 1, isReferred);
    if (Array.isArray(value)) return value.map(expandItem);
    if (!isObject(value)) return value;
    const { $ref, ...own } = value;
    // A JSON Schema's own references point at nothing here, and stay as they are.
    const target = typeof $ref === 'string' && $ref.startsWith('#/') && valueAt(root, $ref.slice(2).split('/'));
    if (!target) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expandItem(item)]));
    return expand(isObject(target) ? ({ ...target, ...own } as JsonObject) : target, depth + 1, true);
  }
  return expand(root, 0);
}

/** The value of a prompt or an assertion that is written as YAML text. */
export function yamlIn(text: string): Json {
  try {
    return resolveScalars(parseYaml(text)[0] ?? null);
  } catch (cause) {
    throw new UsageError(`It is not valid YAML: ${messageOf(cause)}`, { cause });
  }
}

/** A value that is given in place, or as `file://PATH`. */
export function contentOf(folder: string, value: Json): Json {
  if (!isFileUrl(value)) return value;
  const [path = ''] = filesAt(folder, value);
  return DATA_FILE.test(path) ? readData(path) : readText(path).trim();
}
