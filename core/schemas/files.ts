import { z } from 'zod';

/** Names a blob: bytes that are stored once, under their SHA-256. */
export const blobSchema = z.string().regex(/^[0-9a-f]{64}$/);

export type ReadBlob = (hash: string) => Promise<Buffer>;

/** A larger blob is streamed, and a larger folder goes to each engine once, as a layer of an image. */
export const MAX_SMALL_BLOB_BYTES = 8 * 2 ** 20;

/** A blob that is not held in memory. */
export interface LargeBlob {
  readonly length: number;
  /** Each call reads it from the start. */
  chunks(): AsyncIterable<Buffer>;
}

export type BlobContent = Buffer | LargeBlob;
export type OpenBlob = (hash: string) => Promise<BlobContent>;

/** Files of a frozen suite: text by path, or a folder packed as a tar blob. */
export const filesSchema = z.union([
  z.object({ text: z.record(z.string(), z.string()) }),
  z.object({ archive: blobSchema }),
]);
export type Files = z.infer<typeof filesSchema>;

/** Paths are relative, with forward slashes. */
export type FileEntry =
  | { type: 'file'; path: string; data: Buffer; executable: boolean }
  | { type: 'link'; path: string; target: string }
  | { type: 'folder'; path: string };
