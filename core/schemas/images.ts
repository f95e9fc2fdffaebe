import type { Readable } from 'node:stream';
import { z } from 'zod';
import { blobSchema, type ReadBlob } from './files.ts';

/** What passk itself brings into each of a run's sandboxes. Workers take it from the run, whatever their own build. */
export const runtimeSchema = z.object({
  /** The id of the image that lends its Node. */
  image: z.string(),
  /** A blob: the supervisor's files. */
  supervisor: blobSchema,
  /** The version of that supervisor's protocol. Release 0.1.0 stored none. */
  protocol: z.int().optional(),
});
export type FrozenRuntime = z.infer<typeof runtimeSchema>;

/** A reference by digest into a registry, or a tar archive as `docker save` writes it. */
export type ImageSource = { reference: string } | { archive: () => Readable };

/** Where an engine finds the images that another engine made, by the id that they had there. */
export interface ImageStore {
  find(id: string): Promise<ImageSource | undefined>;
  putReference(id: string, reference: string): Promise<void>;
  putArchive(id: string, archive: NodeJS.ReadableStream): Promise<void>;
  readBlob: ReadBlob;
}
