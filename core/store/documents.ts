import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { parseJson } from '../schemas/exact-number.ts';
import { isObject } from '../schemas/json.ts';
import type { Objects } from './objects.ts';

const NEWEST_FORMAT = 1;

interface ReadOptions {
  /** Saves searching a large document for numbers that must stay exact, where its reader needs none. */
  plainNumbers?: boolean;
}

/** JSON by key, checked against its schema as it is read. */
export interface Documents {
  get<T>(key: string, schema: z.ZodType<T>, options?: ReadOptions): Promise<T | undefined>;
  /** Rejects if the key is missing. Use it for a key that another stored object refers to. */
  need<T>(key: string, schema: z.ZodType<T>): Promise<T>;
  put<T extends { format: number }>(key: string, document: T): Promise<void>;
  /** Writes once, and gives whichever document the key then holds. */
  commit<T extends { format: number }>(key: string, document: T, schema: z.ZodType<T>): Promise<T>;
  /** A compare-and-swap: if another writer got in first, `change` is called again. It may return its input unchanged. */
  update<T extends { format: number }>(key: string, schema: z.ZodType<T>, change: (stored: T) => T): Promise<T>;
}

export function createDocuments(objects: Objects): Documents {
  async function need<T>(key: string, schema: z.ZodType<T>): Promise<T> {
    return decode(key, (await objects.get(key)) ?? lost(key), schema);
  }

  return {
    async get(key, schema, options) {
      const data = await objects.get(key);
      return data && decode(key, data, schema, options);
    },
    need,
    put: (key, document) => objects.put(key, encode(document)),
    commit: async (key, document, schema) =>
      (await objects.putIfAbsent(key, encode(document))) ? document : need(key, schema),
    async update(key, schema, change) {
      for (;;) {
        const { data, etag } = (await objects.getWithEtag(key)) ?? lost(key);
        const stored = decode(key, data, schema);
        const changed = change(stored);
        if (changed === stored || (await objects.putIfUnchanged(key, encode(changed), etag))) return changed;
      }
    },
  };
}

function encode(document: unknown): Buffer {
  return Buffer.from(JSON.stringify(document));
}

function parse(text: string, { plainNumbers }: ReadOptions): unknown {
  try {
    return plainNumbers ? JSON.parse(text) : parseJson(text, { keepWholeFloats: true });
  } catch {
    return undefined;
  }
}

function decode<T>(key: string, data: Buffer, schema: z.ZodType<T>, options: ReadOptions = {}): T {
  const document = parse(data.toString(), options);
  if (isObject(document) && Number(document.format) > NEWEST_FORMAT) {
    throw new UsageError(`${key} was stored by a newer passk (format ${document.format}). Upgrade passk to read it.`);
  }
  const parsed = schema.safeParse(document);
  if (!parsed.success) throw new Error(`The stored object ${key} is damaged:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

function lost(key: string): never {
  throw new Error(`The store has lost ${key}. Restore it from a backup.`);
}
