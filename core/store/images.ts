import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';
import { z } from 'zod';
import { Fault } from '../schemas/errors.ts';
import { blobSchema } from '../schemas/files.ts';
import type { ImageStore } from '../schemas/images.ts';
import { hashBytes } from '../util/hash.ts';
import { keys } from './keys.ts';
import type { Store } from './store.ts';

const PART_BYTES = 16 * 2 ** 20;
const PARTS_AT_ONCE = 3;

const entrySchema = z.object({
  name: z.string(),
  type: z.enum(['file', 'directory', 'symlink', 'link']),
  size: z.int(),
  linkname: z.string().optional(),
  parts: z.array(blobSchema),
});
type Entry = z.infer<typeof entrySchema>;

const storedImageSchema = z.union([
  z.object({ format: z.literal(1), reference: z.string() }),
  z.object({ format: z.literal(1), entries: z.array(entrySchema) }),
]);

/** Keeps each file of an image's archive as parts named by content, so that a layer is stored once for all images. */
export function openImageStore({ objects, documents, suites }: Store): ImageStore {
  async function putPart(data: Buffer): Promise<string> {
    const hash = hashBytes(data);
    const key = keys.imagePart(hash);
    if ((await objects.list(key)).length === 0) await objects.put(key, await promisify(gzip)(data, { level: 1 }));
    return hash;
  }

  async function readPart(hash: string): Promise<Buffer> {
    const packed = await objects.get(keys.imagePart(hash));
    const data = packed && (await promisify(gunzip)(packed));
    if (data && hashBytes(data) === hash) return data;
    const message = `The store has lost ${keys.imagePart(hash)}. Restore it from a backup.`;
    throw new Fault(message, { source: 'store', remedy: 'stop_run' });
  }

  function archiveOf(entries: Entry[]): Readable {
    const archive = pack();
    async function fill(): Promise<void> {
      for (const { parts, ...header } of entries) {
        if (parts.length === 0) archive.entry(header, Buffer.alloc(0));
        else await pipeline(Readable.from(parts).map(readPart), archive.entry(header));
      }
      archive.finalize();
    }
    fill().catch((error: Error) => archive.destroy(error));
    return Readable.from(archive);
  }

  return {
    readBlob: suites.readBlob,
    async find(id) {
      const image = await documents.get(keys.image(id), storedImageSchema);
      return image && ('reference' in image ? image : { archive: () => archiveOf(image.entries) });
    },
    putReference: (id, reference) => documents.put(keys.image(id), { format: 1, reference }),
    async putArchive(id, archive) {
      const entries: Entry[] = [];
      const files = extract();
      async function putFiles(): Promise<void> {
        for await (const file of files) {
          const stored = Readable.from(partsOf(file), { highWaterMark: 1 }).map(putPart, {
            concurrency: PARTS_AT_ONCE,
          });
          entries.push(
            entrySchema.parse({
              ...file.header,
              linkname: file.header.linkname ?? undefined,
              parts: await stored.toArray(),
            }),
          );
        }
      }
      await Promise.all([pipeline(archive, files), putFiles()]);
      // The list goes last, so that its presence vouches for its parts.
      await documents.put(keys.image(id), { format: 1, entries });
    },
  };
}

/** Cuts at the same places however the bytes arrive, or equal layers would not have equal parts. */
async function* partsOf(file: AsyncIterable<unknown>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of file as AsyncIterable<Buffer>) {
    held.push(chunk);
    bytes += chunk.length;
    for (; bytes >= PART_BYTES; bytes -= PART_BYTES) {
      const joined = Buffer.concat(held);
      yield joined.subarray(0, PART_BYTES);
      held = [joined.subarray(PART_BYTES)];
    }
  }
  if (bytes > 0) yield Buffer.concat(held);
}
