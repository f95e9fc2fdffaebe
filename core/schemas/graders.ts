import { z } from 'zod';
import { blobSchema } from './files.ts';

export const DEFAULT_GRADER_SECONDS = 10;
/** The limit of a sandbox that calls graders, and the most such sandboxes that a worker keeps for one run. */
export const GRADER_MEMORY_MB = 1024;
export const MAX_GRADER_SANDBOXES = 4;

/** Rubrics and graders name their own checks. */
export const checkNameSchema = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, 'A name starts with a letter, and has up to 64 letters, digits, - and _')
  .refine((name) => !(name in Object.prototype), 'This name is reserved. Choose another');

/** A user's function that scores a finished trial, as a run freezes it. */
export const graderSchema = z.strictObject({
  name: checkNameSchema,
  /** The lowest score that passes. Without it, a score is only reported. */
  min: z.number().min(0).max(1).optional(),
  timeout_seconds: z.number().positive().max(3600).optional(),
  /** Where the function is defined, from the suite's folder. */
  file: z.string(),
  line: z.int(),
  function: z.string(),
  /** The files that run, as a tar blob. */
  archive: blobSchema,
  /** Changes with the code that runs. In TypeScript, comments and functions that it never calls do not count. */
  code_hash: z.string(),
});
export type GraderSpec = z.infer<typeof graderSchema>;

const useSchema = z
  .string()
  .regex(
    /^[^#]+\.(py|[cm]?[jt]s)#[\p{ID_Start}_$][\p{ID_Continue}$]*$/u,
    'Give a TypeScript, JavaScript or Python file and a function in it, as in graders.ts#coverage',
  );

export const writtenGraderSchema = graderSchema
  .pick({ name: true, min: true, timeout_seconds: true })
  .partial()
  .extend({ use: useSchema });
export type WrittenGrader = z.infer<typeof writtenGraderSchema>;

export function partsOfUse(use: string): { path: string; name: string } {
  const [path = '', name = ''] = use.split('#');
  return { path, name };
}
