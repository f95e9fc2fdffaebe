import { z } from 'zod';
import { type BlobContent, blobSchema, filesSchema } from './files.ts';
import { serveSchema, turnRequestSchema } from './http-agent.ts';
import { requestSettingsSchema } from './model.ts';
import { playSchema, taskSchema } from './task.ts';
import { thresholdsSchema, weightsSchema } from './thresholds.ts';

const MODEL_NAME = /^[A-Za-z][\w-]*\/\S+$/;
const MODEL_NAME_HINT = 'Write a model as PROVIDER/MODEL, such as openai/gpt-5.6-sol';

export const modelNameSchema = z.string().regex(MODEL_NAME, MODEL_NAME_HINT);

/** As a version's model: whichever model the agent names, at the provider whose API it speaks. */
export const AS_ASKED = 'as-asked';

export const versionModelSchema = z.string().regex(new RegExp(`^${AS_ASKED}$|${MODEL_NAME.source}`), MODEL_NAME_HINT);

export const versionSchema = z.strictObject({
  name: z.string().min(1),
  model: versionModelSchema.optional(),
  system_prompt: z.string().optional(),
  temperature: z.number().min(0).max(2).optional(),
  seed: z.int().optional(),
  max_output_tokens: z.int().positive().optional(),
  ...requestSettingsSchema.shape,
  command: z.string().min(1).optional(),
  files: filesSchema.optional(),
  env: z.record(z.string(), z.string()).optional(),
  install: z.string().min(1).optional(),
  /** Where this is given, `install` sees only these of `files`, and the rest are added in each trial. */
  install_inputs: filesSchema.optional(),
  serve: serveSchema.optional(),
  request: turnRequestSchema.optional(),
  workdir: z.enum(['workspace', 'agent']).optional(),
  answer_from: z.enum(['stdout', 'model']).optional(),
  agent: z.enum(['claude-code', 'codex']).optional(),
  agent_version: z.string().min(1).optional(),
  model_map: z.record(z.string(), modelNameSchema).optional(),
});
export type Version = z.infer<typeof versionSchema>;

/** USD per million tokens. Cache reads and writes cost as input unless they are given. */
const priceSchema = z.strictObject({
  input: z.number().min(0),
  output: z.number().min(0),
  cache_read: z.number().min(0).optional(),
  cache_write: z.number().min(0).optional(),
});
export type Price = z.infer<typeof priceSchema>;

const rateLimitSchema = z.strictObject({
  requests_per_minute: z.number().positive().optional(),
  tokens_per_minute: z.number().positive().optional(),
});
export type RateLimit = z.infer<typeof rateLimitSchema>;

export const RUBRIC_NAMES = ['correctness', 'reasoning', 'output'] as const;

/** A suite as a run freezes it. Its hash covers the blobs that it names. */
export const suiteSchema = z.strictObject({
  format: z.literal(1),
  name: z.string().min(1),
  trials: z.int().positive().optional(),
  versions: z.array(versionSchema),
  tasks: z.array(taskSchema),
  /** The path that was loaded named only some of the suite's tasks. */
  partial: z.literal(true).optional(),
  /** `defaults` as a task with no prompt: what production traces are graded by. */
  defaults: taskSchema,
  /** A blob: `tools.ts` with its imports, as one CommonJS file. */
  tools: blobSchema.optional(),
  rubrics: z.partialRecord(z.enum(RUBRIC_NAMES), z.string()),
  /** For the model `scripted/NAME`: name, then task id or `*`, then plays. Trials take the plays in turn. */
  scripts: z.record(z.string(), z.record(z.string(), z.array(playSchema).min(1))),
  prices: z.record(modelNameSchema, priceSchema),
  rate_limits: z.record(modelNameSchema, rateLimitSchema),
  judge: z.strictObject({ model: modelNameSchema, ...requestSettingsSchema.shape }).optional(),
  thresholds: thresholdsSchema,
  weights: weightsSchema,
});
export type Suite = z.infer<typeof suiteSchema>;

export interface SuiteWithBlobs {
  suite: Suite;
  blobs: Map<string, BlobContent>;
}

export function isOwnAgent(version: Version): boolean {
  return version.command !== undefined || version.agent !== undefined || version.serve !== undefined;
}
