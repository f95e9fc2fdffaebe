import { z } from 'zod';
import { blobSchema } from './files.ts';
import { MAX_CONCURRENCY, runSchema } from './run.ts';
import { versionModelSchema } from './suite.ts';

/** Of a pushed suite or a schedule. It is part of keys and of run ids. */
export const nameSchema = z
  .string()
  .regex(/^[a-z\d][\w.-]{0,63}$/i, 'A name has up to 64 letters, digits, dots, dashes and underscores');

/** All that it takes to start a run of a suite with neither its folder nor a Docker engine. */
export const pushedSuiteSchema = z.object({
  format: z.literal(1),
  name: nameSchema,
  pushed_at: z.string(),
  suite: blobSchema,
  /** `images` covers every task in every version. */
  ...runSchema.pick({ tools: true, images: true, baseline: true, git: true }).shape,
  runtime_image: z.string(),
});
export type PushedSuite = z.infer<typeof pushedSuiteSchema>;

/** The argument of the workflow `runSuite`. */
export const suiteOrderSchema = z.strictObject({
  suite: z.string('Give the name of a pushed suite'),
  versions: z.array(z.string()).min(1).optional(),
  models: z.array(versionModelSchema).min(1).optional(),
  trials: z.int().positive().optional(),
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional(),
  budget_usd: z.number().positive().optional(),
  sample: z.int().positive().optional(),
  decide: z.boolean().optional(),
  seed: z.int().min(0).optional(),
});
export type SuiteOrder = z.infer<typeof suiteOrderSchema>;
