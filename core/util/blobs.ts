import { createHash, randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BlobContent, type LargeBlob, MAX_SMALL_BLOB_BYTES } from '../schemas/files.ts';
import { keepHeapSmall } from './heap.ts';

const CHUNK_BYTES = 2 ** 20;

const openFiles = new FinalizationRegistry(closeSync);

export function isLarge(content: BlobContent): content is LargeBlob {
  return !Buffer.isBuffer(content);
}

export function chunksOf(content: BlobContent): Iterable<Buffer> | AsyncIterable<Buffer> {
  return isLarge(content) ? content.chunks() : [content];
}

export async function readWhole(content: BlobContent): Promise<Buffer> {
  if (!isLarge(content)) return content;
  const whole = Buffer.allocUnsafe(content.length);
  let filled = 0;
  for await (const chunk of content.chunks()) filled += chunk.copy(whole, filled);
  return whole;
}

export interface NamedBlob {
  hash: string;
  content: BlobContent;
}

/** Hashes what is written and keeps it: in memory if it is small, and otherwise in a temporary file. */
export class BlobWriter {
  readonly #hash = createHash('sha256');
  #file: TemporaryFile | undefined;
  #held: Buffer[] = [];
  #heldBytes = 0;

  write(chunk: Buffer): void {
    this.#hash.update(chunk);
    this.#held.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes <= (this.#file ? CHUNK_BYTES : MAX_SMALL_BLOB_BYTES)) return;
    this.#file ??= new TemporaryFile();
    this.#file.append(Buffer.concat(this.#held));
    [this.#held, this.#heldBytes] = [[], 0];
  }

  end(): NamedBlob {
    const rest = Buffer.concat(this.#held);
    this.#file?.append(rest);
    return { hash: this.#hash.digest('hex'), content: this.#file ?? rest };
  }
}

/** It has no name, so the system frees its space once it is unused or the process has ended, however that happens. */
class TemporaryFile implements LargeBlob {
  length = 0;
  readonly #descriptor: number;

  constructor() {
    keepHeapSmall();
    const path = join(tmpdir(), `passk-blob-${randomUUID()}`);
    this.#descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    openFiles.register(this, this.#descriptor);
  }

  append(data: Buffer): void {
    writeFileSync(this.#descriptor, data);
    this.length += data.length;
  }

  async *chunks(): AsyncGenerator<Buffer> {
    for (let position = 0; position < this.length; ) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const bytes = readSync(this.#descriptor, chunk, 0, CHUNK_BYTES, position);
      position += bytes;
      yield chunk.subarray(0, bytes);
    }
  }
}
