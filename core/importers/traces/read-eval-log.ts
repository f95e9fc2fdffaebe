import { buffer } from 'node:stream/consumers';
import { inflateRawSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import { type Entry, openPromise } from 'yauzl';

const SAMPLE = /^samples\/.+\.json$/;
/** ZIP's numbers for the ways in which an entry is compressed. */
const METHODS = { stored: 0, deflate: 8, zstandard: 93 };

export interface SampleFile {
  name: string;
  bytes: number;
  /** Gives at most `bytes`, whatever the archive holds. */
  read(): Promise<Buffer>;
}

/** The samples of an Inspect `.eval` log, which is a ZIP archive with a JSON file for each. */
export async function* samplesIn(file: string): AsyncGenerator<SampleFile> {
  const archive = await openPromise(file, { lazyEntries: true, autoClose: false });
  try {
    // A sample that was run again is added again, and the last counts.
    const entries = new Map<string, Entry>();
    for await (const entry of archive.eachEntry()) if (SAMPLE.test(entry.fileName)) entries.set(entry.fileName, entry);
    for (const [name, entry] of entries) {
      const packed = async (): Promise<Buffer> =>
        buffer(await archive.openReadStreamPromise(entry, { decodeFileData: false }));
      const bytes = Math.max(entry.uncompressedSize, entry.compressedSize);
      yield { name, bytes, read: async () => unpacked(await packed(), entry) };
    }
  } finally {
    archive.close();
  }
}

function unpacked(data: Buffer, { compressionMethod: method, uncompressedSize }: Entry): Buffer {
  if (method === METHODS.stored) return data;
  if (method === METHODS.deflate) return inflateRawSync(data, { maxOutputLength: uncompressedSize });
  if (method !== METHODS.zstandard)
    throw new RangeError(`It is compressed by ZIP's method ${method}, which is not read`);
  const whole = Buffer.alloc(uncompressedSize);
  let size = 0;
  new Decompress((chunk) => {
    whole.set(chunk, size);
    size += chunk.length;
  }).push(data, true);
  return whole;
}
