import { LRUCache } from 'lru-cache';
import { parseJson } from '../schemas/exact-number.ts';
import type { ReadBlob } from '../schemas/files.ts';
import type { Json, JsonObject } from '../schemas/json.ts';
import type { Task } from '../schemas/task.ts';

/** Of JSON text. The parsed values take about three times as much. */
const CACHED_BYTES = 32 * 2 ** 20;

interface Parsed {
  value: Json;
  bytes: number;
}

const cache = new LRUCache<string, Parsed, ReadBlob>({
  maxSize: CACHED_BYTES,
  // A fixture that is larger than the cache must still be shared, so it takes the place of all others.
  sizeCalculation: ({ bytes }) => Math.min(bytes, CACHED_BYTES),
  ignoreFetchAbort: true,
  fetchMethod: (hash, _stale, { context: readBlob }) => parse(hash, readBlob),
});

async function parse(hash: string, readBlob: ReadBlob): Promise<Parsed> {
  const data = await readBlob(hash);
  return { value: parseJson(data.toString()), bytes: data.length };
}

/** The tools' first state. All trials in this process share its parts, so nothing may change them. */
export function sharedFixtures(fixtures: Task['fixtures'], readBlob: ReadBlob): Promise<JsonObject> {
  return stateOf(fixtures, (hash) => cache.forceFetch(hash, { context: readBlob }));
}

/** The tools' first state, as a copy that is the caller's own. */
export function readFixtures(fixtures: Task['fixtures'], readBlob: ReadBlob): Promise<JsonObject> {
  return stateOf(fixtures, (hash) => parse(hash, readBlob));
}

async function stateOf(fixtures: Task['fixtures'], read: (hash: string) => Promise<Parsed>): Promise<JsonObject> {
  const entries = Object.entries(fixtures).map(async ([name, hash]) => [name, (await read(hash)).value]);
  return Object.fromEntries(await Promise.all(entries));
}
