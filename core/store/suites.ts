import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { ReadBlob } from '../schemas/files.ts';
import { type Suite, type SuiteWithBlobs, suiteSchema } from '../schemas/suite.ts';
import { hashBytes, hashJson } from '../util/hash.ts';
import type { Documents } from './documents.ts';
import { keys } from './keys.ts';
import type { Objects } from './objects.ts';

/** Frozen suites and their blobs, named by content and so safe to cache. */
export interface SuiteStore {
  /** Gives the suite's hash. */
  put(suite: SuiteWithBlobs): Promise<string>;
  get(hash: string): Promise<Suite>;
  putBlob(data: Buffer): Promise<string>;
  readBlob: ReadBlob;
}

const CACHED_BLOB_BYTES = 128 * 2 ** 20;

export function createSuiteStore(objects: Objects, documents: Documents): SuiteStore {
  const suites = new LRUCache<string, Suite>({
    max: 8,
    ignoreFetchAbort: true,
    fetchMethod: (hash) => documents.need(keys.suite(hash), suiteSchema),
  });
  const blobs = new LRUCache<string, Buffer>({
    maxSize: CACHED_BLOB_BYTES,
    sizeCalculation: (data) => data.length + 1,
    ignoreFetchAbort: true,
    async fetchMethod(hash) {
      const data = await objects.get(keys.blob(hash));
      if (!data) throw new Error(`The store has lost ${keys.blob(hash)}. Run or push the suite again.`);
      return data;
    },
  });

  return {
    async put({ suite, blobs: content }) {
      const hash = hashJson(suite);
      // The suite is written last, so a stored suite always has all of its blobs.
      if (!(await objects.get(keys.suite(hash)))) {
        await pLimit(16).map(content, ([name, data]) => objects.put(keys.blob(name), data));
        await documents.put(keys.suite(hash), suite);
      }
      return hash;
    },
    get: (hash) => suites.forceFetch(hash),
    async putBlob(data) {
      const hash = hashBytes(data);
      await objects.put(keys.blob(hash), data);
      return hash;
    },
    readBlob: (hash) => blobs.forceFetch(hash),
  };
}
