import { z } from 'zod';

/** Names a blob: bytes that are stored once, under their SHA-256. */
export const blobSchema = z.string().regex(/^[0-9a-f]{64}$/);

export type ReadBlob = (hash: string) => Promise<Buffer>;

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
