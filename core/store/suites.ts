import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import {
  type BlobContent,
  type LargeBlob,
  MAX_SMALL_BLOB_BYTES,
  type OpenBlob,
  type ReadBlob,
} from '../schemas/files.ts';
import { type Suite, type SuiteWithBlobs, suiteSchema } from '../schemas/suite.ts';
import { isLarge } from '../util/blobs.ts';
import { hashBytes, hashJson } from '../util/hash.ts';
import { keepHeapSmall } from '../util/heap.ts';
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
  /** For folders and fixtures, which may be too large to hold in memory. */
  openBlob: OpenBlob;
}

const CACHED_BLOB_BYTES = 128 * 2 ** 20;
const RANGE_BYTES = 2 * 2 ** 20;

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
    fetchMethod: async (hash) => (await objects.get(keys.blob(hash))) ?? lost(hash),
  });
  const sizes = new LRUCache<string, number>({
    max: 10_000,
    ignoreFetchAbort: true,
    fetchMethod: async (hash) => (await objects.sizeOf(keys.blob(hash))) ?? lost(hash),
  });

  /** Each range is a request of its own, so a slow reader holds no connection, and an outage repeats only one. */
  function largeBlob(hash: string, length: number): LargeBlob {
    keepHeapSmall();
    async function* chunks(): AsyncGenerator<Buffer> {
      for (let offset = 0; offset < length; offset += RANGE_BYTES) {
        yield await objects.getRange(keys.blob(hash), offset, Math.min(RANGE_BYTES, length - offset));
      }
    }
    return { length, chunks };
  }

  async function putContent(hash: string, content: BlobContent): Promise<void> {
    const key = keys.blob(hash);
    if (!isLarge(content)) await objects.put(key, content);
    else if ((await objects.sizeOf(key)) === undefined) await objects.putLarge(key, content, hash);
  }

  return {
    async put({ suite, blobs: content }) {
      const hash = hashJson(suite);
      // The suite is written last, so a stored suite always has all of its blobs.
      if ((await objects.sizeOf(keys.suite(hash))) === undefined) {
        await pLimit(16).map(content, ([name, data]) => putContent(name, data));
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
    async openBlob(hash) {
      const length = await sizes.forceFetch(hash);
      return length > MAX_SMALL_BLOB_BYTES ? largeBlob(hash, length) : blobs.forceFetch(hash);
    },
  };
}

function lost(hash: string): never {
  throw new Error(`The store has lost ${keys.blob(hash)}. Run or push the suite again.`);
}
