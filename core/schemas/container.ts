import { z } from 'zod';
import { blobSchema } from './files.ts';

// Settings that a sandbox and a service share.

export const MIN_MEMORY_MB = 64;
export const memorySchema = z.int().min(MIN_MEMORY_MB);

/** `context` is a tar blob, and `path` lies inside it. */
export const dockerfileSchema = z.strictObject({ context: blobSchema, path: z.string() });

export const platformSchema = z
  .string()
  .regex(
    /^linux\/(amd64|arm64|arm|386|ppc64le|s390x|riscv64)(\/v\d)?$/,
    'Give a platform such as linux/amd64 or linux/arm64',
  );
