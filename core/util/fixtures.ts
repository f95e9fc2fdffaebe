import { LRUCache } from 'lru-cache';
import { parseJson } from '../schemas/exact-number.ts';
import type { OpenBlob } from '../schemas/files.ts';
import type { Json, JsonObject } from '../schemas/json.ts';
import type { Task } from '../schemas/task.ts';
import { chunksOf } from './blobs.ts';
import { JsonSplitter } from './json-pieces.ts';

/** Of JSON text. The parsed values take two or three times as much. */
const CACHED_BYTES = 32 * 2 ** 20;
/** A fixture that is larger than the cache must still be shared, and must leave room for its task's other fixtures. */
const MAX_COUNTED_BYTES = 12 * 2 ** 20;

interface Parsed {
  value: Json;
  bytes: number;
}

const cache = new LRUCache<string, Parsed, OpenBlob>({
  maxSize: CACHED_BYTES,
  sizeCalculation: ({ bytes }) => Math.min(bytes, MAX_COUNTED_BYTES),
  ignoreFetchAbort: true,
  fetchMethod: (hash, _stale, { context: openBlob }) => parse(hash, openBlob),
});

async function parse(hash: string, openBlob: OpenBlob): Promise<Parsed> {
  const content = await openBlob(hash);
  return { value: await parseStream(chunksOf(content)), bytes: content.length };
}

interface Open {
  isList: boolean;
  key: string | undefined;
  /** A map's are pairs of key and value. */
  entries: unknown[];
}

/** Gives what `parseJson` would. */
export async function parseStream(
  chunks: Iterable<Buffer> | AsyncIterable<Buffer>,
  pieceBytes?: number,
): Promise<Json> {
  const top: Open = { isList: true, key: undefined, entries: [] };
  const stack = [top];
  const splitter = new JsonSplitter(
    {
      open: (isList, key) => stack.push({ isList, key, entries: [] }),
      entries(json) {
        const { isList, entries } = stack.at(-1) as Open;
        for (const entry of isList ? parseJson(json) : Object.entries(parseJson(json))) entries.push(entry);
      },
      close() {
        const { isList, key, entries } = stack.pop() as Open;
        const value = isList ? entries : Object.fromEntries(entries as [string, Json][]);
        stack.at(-1)?.entries.push(key === undefined ? value : [key, value]);
      },
    },
    pieceBytes,
  );
  for await (const chunk of chunks) splitter.write(chunk);
  splitter.end();
  return top.entries[0] as Json;
}

/** The tools' first state. All trials in this process share its parts, so nothing may change them. */
export function sharedFixtures(fixtures: Task['fixtures'], openBlob: OpenBlob): Promise<JsonObject> {
  return stateOf(fixtures, (hash) => cache.forceFetch(hash, { context: openBlob }));
}

/** The tools' first state, as a copy that is the caller's own. */
export function readFixtures(fixtures: Task['fixtures'], openBlob: OpenBlob): Promise<JsonObject> {
  return stateOf(fixtures, (hash) => parse(hash, openBlob));
}

async function stateOf(fixtures: Task['fixtures'], read: (hash: string) => Promise<Parsed>): Promise<JsonObject> {
  const entries = Object.entries(fixtures).map(async ([name, hash]) => [name, (await read(hash)).value]);
  return Object.fromEntries(await Promise.all(entries));
}
