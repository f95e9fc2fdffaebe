import { z } from 'zod';
import { MAX_SHARD_SIZE } from '../../core/runs/manifest.ts';
import { withoutUndefined } from '../../core/schemas/json.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import { type Control, MAX_CONCURRENCY, runIdSchema, type Settings } from '../../core/schemas/run.ts';
import { versionModelSchema } from '../../core/schemas/suite.ts';
import { type Difficulty, difficultySchema } from '../../core/schemas/task.ts';

/** The keys of config.yaml, and the tasks as they are written in task files. */
export type SuiteDefinition = { tasks: readonly object[]; [configKey: string]: unknown };

export interface RunProgress {
  run_id: string;
  state: Control['state'];
  planned: number;
  passed: number;
  failed: number;
  errored: number;
  pending: number;
  in_flight: number;
  spent_usd: number;
}

/** How trials are run. These hold for a new run, a resume, a retry, a regrade and an ingest alike. */
export interface ExecutionOptions {
  concurrency?: number;
  budget_usd?: number;
  retries?: number;
  /** A queue of standing workers. Without it this process is the worker. */
  queue?: string;
  /** Cancels the run, and keeps its results so far. */
  signal?: AbortSignal;
  onProgress?(progress: RunProgress): void;
}

/** What only the CLI asks for. */
export interface CommandOptions extends ExecutionOptions {
  /** Returns at once, and leaves the run to a background process. */
  detach?: boolean;
  /** The time between two calls of `onProgress`. */
  progressMs?: number;
  /** Called when the run has a workflow. Until then, killing the process leaves nothing running. */
  onStarted?(): void;
}

/** What a new run holds. */
export interface PlanOptions {
  /** What relative paths start from. */
  cwd?: string;
  versions?: string[];
  models?: string[];
  trials?: number;
  /** Globs over task ids. */
  tasks?: string[];
  tags?: string[];
  difficulties?: Difficulty[];
  /** `RUN` or `RUN:VERSION`: only the tasks that failed there. */
  failed?: string;
  sample?: number;
  seed?: number;
  shard_size?: number;
  /** The path of a baseline file, or false to ignore the suite's own. */
  baseline?: string | false;
  /** A git ref. The first version also runs as it is there, and that is the baseline. */
  against?: string;
  /** Runs the version that the baseline was pinned from. */
  pinned?: boolean;
  /** Runs trials in rounds, and stops once the gate's verdict is known. `trials` is then the most for a task. */
  decide?: boolean;
  run_id?: string;
}

export const queueNameSchema = z
  .string()
  .refine(
    (name) => /^\w[\w.-]{0,99}$/.test(name) && !isOwnQueue(name),
    'Give up to 100 letters, digits, dots, dashes and underscores',
  );

const listOf = <Item>(item: z.ZodType<Item>) => z.array(item).min(1, 'The list is empty, so it selects nothing');

/** Checks what a program gives to `runSuite`, as the flags' parsers do for the CLI. */
export const runOptionsSchema = z
  .strictObject({
    cwd: z.string(),
    versions: listOf(z.string()),
    models: listOf(versionModelSchema),
    trials: z.int().min(1),
    tasks: listOf(z.string()),
    tags: listOf(z.string()),
    difficulties: listOf(difficultySchema),
    failed: z.string(),
    sample: z.int().min(1),
    seed: z.int().min(0),
    shard_size: z.int().min(1).max(MAX_SHARD_SIZE),
    baseline: z.union([z.string(), z.literal(false)]),
    against: z.string(),
    pinned: z.boolean(),
    decide: z.boolean(),
    run_id: runIdSchema,
    concurrency: z.int().min(1).max(MAX_CONCURRENCY),
    budget_usd: z.number().positive(),
    retries: z.int().min(0).max(20),
    queue: queueNameSchema,
    signal: z.instanceof(AbortSignal),
    onProgress: z.custom<ExecutionOptions['onProgress']>((value) => typeof value === 'function', 'Give a function'),
  } satisfies Record<keyof PlanOptions | keyof ExecutionOptions, z.ZodType>)
  .partial();

/** The settings that were given. The others stay as the run has them. */
export function settingsOf({ concurrency, retries, budget_usd }: ExecutionOptions): Partial<Settings> {
  const concurrency_ceiling = concurrency === undefined ? undefined : null;
  return withoutUndefined({ concurrency, concurrency_ceiling, retries, budget_usd });
}
