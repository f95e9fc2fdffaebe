import { statSync } from 'node:fs';
import { MAX_SMALL_BLOB_BYTES } from '../schemas/files.ts';
import type { Json, JsonObject } from '../schemas/json.ts';
import { BlobWriter, type NamedBlob } from '../util/blobs.ts';
import { JsonSplitter } from '../util/json-pieces.ts';
import { readChunks } from './pack-folder.ts';
import { parseJsonDocument } from './parse-json.ts';
import { MAX_DEPTH } from './parse-limits.ts';
import { MAX_TEXT_MEGABYTES, MEGABYTE } from './read-text.ts';

const ARRAY_INDEX = /^(0|[1-9]\d{0,9})$/;

/**
 * Freezes a large file of JSON or JSON lines piece by piece, into the same bytes as reading it whole would give.
 * Undefined for any other file, and for one with a problem, since only the whole text shows where that lies.
 */
export function streamFixture(path: string): NamedBlob | undefined {
  const { size } = statSync(path);
  if (size <= MAX_SMALL_BLOB_BYTES || size > MAX_TEXT_MEGABYTES * MEGABYTE || !/\.jsonl?$/i.test(path))
    return undefined;
  const blob = new BlobWriter();
  try {
    const compact = /\.json$/i.test(path) ? compactJson : compactJsonLines;
    compact(readChunks(path, size), (text) => blob.write(Buffer.from(text)));
    return blob.end();
  } catch {
    return undefined;
  }
}

interface Open {
  isList: boolean;
  entries: number;
  keys: Set<string>;
  /** JavaScript puts the keys that are whole numbers first, in their order. No other key's rank is finite. */
  lastRank: number;
}

export function compactJson(chunks: Iterable<Buffer>, write: (text: string) => void, pieceBytes?: number): void {
  const opened = (isList: boolean): Open => ({ isList, entries: 0, keys: new Set(), lastRank: -1 });
  const top = opened(true);
  const stack = [top];
  function add(text: string, keys: string[], entries: number): void {
    const open = stack.at(-1) as Open;
    for (const key of keys) {
      const rank = ARRAY_INDEX.test(key) && Number(key) < 2 ** 32 - 1 ? Number(key) : Number.POSITIVE_INFINITY;
      if (open.keys.has(key) || rank < open.lastRank) throw new RangeError('A key is repeated or out of order');
      open.keys.add(key);
      open.lastRank = rank;
    }
    write(open.entries > 0 ? `,${text}` : text);
    open.entries += entries;
  }
  const splitter = new JsonSplitter(
    {
      open(isList, key) {
        add(
          `${key === undefined ? '' : `${JSON.stringify(key)}:`}${isList ? '[' : '{'}`,
          key === undefined ? [] : [key],
          1,
        );
        if (stack.push(opened(isList)) > MAX_DEPTH) throw new RangeError('It nests too deep');
      },
      entries(json) {
        const value = parseJsonDocument(json, stack.length - 2) as Json[] | JsonObject;
        const keys = Array.isArray(value) ? [] : Object.keys(value);
        add(JSON.stringify(value).slice(1, -1), keys, Array.isArray(value) ? value.length : keys.length);
      },
      close: () => write(stack.pop()?.isList ? ']' : '}'),
    },
    pieceBytes,
  );
  for (const chunk of chunks) splitter.write(chunk);
  splitter.end();
  if (top.entries !== 1) throw new RangeError('It is not one document');
}

function compactJsonLines(chunks: Iterable<Buffer>, write: (text: string) => void): void {
  const utf8 = new TextDecoder('utf-8', { fatal: true });
  let [rest, count] = ['', 0];
  function add(line: string): void {
    const value = line.trim() === '' ? null : parseJsonDocument(line);
    if (value !== null) write(`${count++ > 0 ? ',' : ''}${JSON.stringify(value)}`);
  }
  write('[');
  for (const chunk of chunks) {
    const lines = (rest + utf8.decode(chunk, { stream: true })).split(/[\r\n]/);
    rest = lines.pop() as string;
    lines.forEach(add);
  }
  add(rest + utf8.decode());
  write(']');
}
