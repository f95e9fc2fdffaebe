import { z } from 'zod';
import type { JsonObject } from '../schemas/json.ts';
import { type Setup, setupSchema } from '../schemas/run.ts';
import { difficultySchema } from '../schemas/task.ts';
import { tidy } from '../util/numbers.ts';
import { SAFETY_METRICS } from './metrics.ts';
import { configOf } from './setup.ts';
import {
  applies,
  costOf,
  countTrials,
  failureModesIn,
  type RunTally,
  scoredIn,
  scoresOf,
  type TaskTally,
  type VersionTally,
} from './tally.ts';
import type { VersionOfRun } from './types.ts';

const tally = z.int().min(0);
const amount = z.number().min(0);

/** All that a comparison needs of one task's scored trials. It is a line of a baseline file. */
export const taskSummarySchema = z
  .strictObject({
    task_id: z.string().min(1),
    passed: tally,
    trials: z.int().positive().max(1e6),
    difficulty: difficultySchema.nullable(),
    failure_modes: z.record(z.string(), tally),
    /** Holds the safety rates that were measured, each as flagged trials out of measured ones. */
    safety: z.partialRecord(z.enum(SAFETY_METRICS), z.strictObject({ flagged: tally, trials: z.int().positive() })),
    cost_usd: z.strictObject({ total: amount, of_passes: amount, sd: amount }).nullable(),
    time_seconds: z.strictObject({ mean: amount, sd: amount }).nullable(),
    scores: z
      .record(z.string(), z.strictObject({ mean: amount, sd: amount.nullable(), trials: z.int().positive() }))
      .optional(),
    fingerprint: z.string(),
    identity: z.string().optional(),
    setup: setupSchema.optional(),
  })
  .refine((task) => task.passed <= task.trials, { message: 'There are more passes than trials', path: ['passed'] });
export type TaskSummary = z.infer<typeof taskSummarySchema>;

/** One side of a comparison: a version of a run, or a baseline. */
export interface Side extends VersionOfRun {
  /** The tasks that have a scored trial. */
  tasks: TaskSummary[];
  /** The other tasks of its suite: left out by a selection, or with no scored trial. */
  left_out: readonly string[];
  config: JsonObject;
  /** The judge's model. */
  judge: string | null;
  /** Release 0.1.0 stored none. */
  setup?: Setup;
  commit?: string;
}

/** A side whose trials are in the store. */
export interface RunSide extends Side {
  tallies: ReadonlyMap<string, TaskTally>;
  /** Whether it ran under `--decide`. */
  sequential: boolean;
  /** Whether it is the version that `--against` took from a git ref. */
  isFromRef: boolean;
}

/** `suiteTaskIds` are those of the whole suite, of which the run may have taken a selection. */
export function sideOf(
  { run, rounds }: RunTally,
  version: VersionTally,
  suiteTaskIds: readonly string[] = [],
): RunSide {
  const tallies = [...version.tasks.values()];
  const isFromRef = version.version.name === run.against?.version;
  const unscored = tallies.filter((each) => scoredIn(each) === 0).map(({ task }) => task.task_id);
  return {
    run_id: run.run_id,
    version: version.version.name,
    tasks: tallies.filter((each) => scoredIn(each) > 0).map(summarise),
    left_out: [...unscored, ...suiteTaskIds.filter((id) => !version.tasks.has(id))].sort(),
    config: configOf(version.version),
    judge: run.judge?.model ?? null,
    setup: run.setup,
    commit: isFromRef ? run.against?.commit : run.git?.commit,
    tallies: version.tasks,
    sequential: rounds !== null,
    isFromRef,
  };
}

export function trialsIn(...sides: RunSide[]): ReturnType<typeof countTrials> {
  return countTrials(sides.flatMap((side) => [...side.tallies.values()]));
}

function summarise(each: TaskTally): TaskSummary {
  const { task, moments } = each;
  const cost = costOf(each);
  const time = moments.spread('time_seconds');
  const safety: TaskSummary['safety'] = {};
  for (const name of SAFETY_METRICS) {
    const trials = moments.count(name);
    if (trials > 0 && applies(name, each)) safety[name] = { flagged: Math.round(moments.total(name)), trials };
  }
  const costSd = moments.spread('cost_usd')?.sd;
  return {
    task_id: task.task_id,
    passed: each.passed,
    trials: scoredIn(each),
    difficulty: task.difficulty,
    failure_modes: failureModesIn(each),
    safety,
    cost_usd: cost === null ? null : { total: tidy(cost), of_passes: tidy(each.costOfPasses), sd: brief(costSd ?? 0) },
    time_seconds: time ? { mean: brief(time.mean), sd: brief(time.sd ?? 0) } : null,
    scores: scoresOf(each),
    fingerprint: task.fingerprint,
    identity: task.identity,
    setup: task.setup,
  };
}

/** Short enough to read in a diff. */
export function brief(value: number): number {
  return Number(value.toPrecision(6));
}
