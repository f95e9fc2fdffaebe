import { z } from 'zod';
import { blobSchema } from './files.ts';
import { runtimeSchema } from './images.ts';
import { jsonObjectSchema } from './json.ts';
import { STANDING_QUEUE } from './queues.ts';
import { versionSchema } from './suite.ts';
import { difficultySchema } from './task.ts';
import { thresholdsSchema, weightsSchema } from './thresholds.ts';
import { toolSpecSchema } from './tools.ts';

export const runIdSchema = z
  .string()
  .regex(/^[a-z\d][\w.-]{0,127}$/i, 'A run id has up to 128 letters, digits, dots, dashes and underscores')
  .refine((id) => id !== 'latest', '"latest" always means the newest run, so it cannot be an id');

/** How tasks are run and judged, by setting: a limit's value, or a short hash of a rubric, an image or the tools. */
export const setupSchema = z.record(z.string(), z.union([z.string(), z.number()]));
export type Setup = z.infer<typeof setupSchema>;

const runTaskSchema = z.object({
  task_id: z.string(),
  trials: z.int().positive(),
  difficulty: difficultySchema.nullable(),
  category: z.string().nullable(),
  tags: z.array(z.string()),
  /** Equal where two tasks have the same prompt, files, fixtures and checks. */
  fingerprint: z.string(),
  /** The fingerprint without what `setup` holds. Release 0.1.0 stored neither. */
  identity: z.string().optional(),
  setup: setupSchema.optional(),
});
export type RunTask = z.infer<typeof runTaskSchema>;

/** The state of the suite's repository. `branch` is null on a detached head. */
const gitStateSchema = z.object({ commit: z.string(), branch: z.string().nullable(), dirty: z.boolean() });
export type GitState = z.infer<typeof gitStateSchema>;

/** What a run froze when it started. Written once; with the results, it is all that a report needs. */
export const runSchema = z.object({
  format: z.literal(1),
  run_id: runIdSchema,
  created_at: z.string(),
  kind: z.enum(['run', 'regrade', 'ingest']),
  /** The run whose traces a regrade reads. */
  source_run_id: z.string().nullable(),
  /** What an ingest or a regrade left out, in words. */
  left_out: z.array(z.string()).optional(),
  /** `results_file` is on the machine that launched the run. */
  suite: z.object({ name: z.string(), hash: blobSchema, results_file: z.string().nullable() }),
  versions: z.array(versionSchema).min(1),
  /** In the order in which they run. */
  tasks: z.array(runTaskSchema).min(1),
  shard_size: z.int().min(1).max(500),
  tools: z.array(toolSpecSchema),
  /** Image ids, by `imageKey`. */
  images: z.record(z.string(), z.string()),
  /** Absent where the run starts no agent. */
  runtime: runtimeSchema.optional(),
  /** By model, as `models/` froze them. A model with no known price is absent. */
  prices: z.record(z.string(), jsonObjectSchema),
  /** `fingerprint` covers the judge's model and rubrics: what a calibration vouches for. */
  judge: z.object({ model: z.string(), fingerprint: z.string() }).nullable(),
  setup: setupSchema.optional(),
  /** A blob. */
  baseline: blobSchema.nullable(),
  /** Under `--against`: the first of `versions` came from this git ref, and the others are held to it. */
  against: z.object({ ref: z.string(), commit: z.string(), version: z.string() }).optional(),
  /** Trials run in rounds, until the gate's verdict is known. */
  decide: z.boolean().optional(),
  git: gitStateSchema.nullish(),
  thresholds: thresholdsSchema,
  weights: weightsSchema,
});
export type Run = z.infer<typeof runSchema>;

/** Names a run for the workers' caches, since an id can be used again once its run is deleted. */
export type RunRef = Pick<Run, 'run_id' | 'created_at'>;

/**
 * Why a run stopped early. `fault`: one that every trial would meet. `outage`: a streak of errored trials. `broken`: a
 * workflow failed. `pending`: a retry left trials that never ran. `inactive` is never stored: see `stateAt`.
 */
const STOP_CAUSES = ['budget', 'fault', 'outage', 'broken', 'terminated', 'pending', 'inactive'] as const;
export type StopCause = (typeof STOP_CAUSES)[number];

/** What may change while a run lives. It is stored first, then signalled. */
export const controlSchema = z.object({
  format: z.literal(1),
  state: z.enum(['running', 'paused', 'cancelled', 'stopped', 'finished']),
  /** Why the run is `stopped`: as a code, which older runs lack, and as a sentence. */
  cause: z.enum(STOP_CAUSES).nullish(),
  reason: z.string().nullable(),
  /** When the run was last active. */
  updated_at: z.string(),
  queue: z.string(),
  concurrency: z.int().positive(),
  /** Where nobody has chosen a concurrency: the most that it grows to as trials are scored. */
  concurrency_ceiling: z.int().positive().nullable().default(null),
  retries: z.int().min(0),
  budget_usd: z.number().nullable(),
});
export type Control = z.infer<typeof controlSchema>;

type ControlChange = Partial<Omit<Control, 'format' | 'updated_at'>>;

export type Settings = Pick<Control, 'concurrency' | 'concurrency_ceiling' | 'retries' | 'budget_usd'>;
export const DEFAULT_SETTINGS: Settings = { concurrency: 32, concurrency_ceiling: null, retries: 3, budget_usd: null };
export const MAX_CONCURRENCY = 2_000;

export function newControl(change: ControlChange = {}): Control {
  const updated_at = new Date().toISOString();
  return {
    format: 1,
    state: 'running',
    reason: null,
    updated_at,
    queue: STANDING_QUEUE,
    ...DEFAULT_SETTINGS,
    ...change,
  };
}
