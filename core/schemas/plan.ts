import { type Result, UNMEASURED } from './result.ts';
import type { Run, RunTask } from './run.ts';
import type { Version } from './suite.ts';

export interface PlannedTrial {
  /** The trial's place in its run, by which workflows and the store know it. */
  index: number;
  task: RunTask;
  version: Version;
  /** Which repeat, from 0. */
  trial: number;
}

const plans = new WeakMap<Run, PlannedTrial[]>();

/** Versions go side by side, so that a provider's bad hour hits all alike. */
export function trialsOf(run: Run): readonly PlannedTrial[] {
  let plan = plans.get(run);
  if (plan) return plan;
  plan = [];
  for (const task of run.tasks) {
    for (let trial = 0; trial < task.trials; trial++) {
      for (const version of run.versions) plan.push({ index: plan.length, task, version, trial });
    }
  }
  plans.set(run, plan);
  return plan;
}

export function trialAt(run: Run, index: number): PlannedTrial {
  const planned = trialsOf(run)[index];
  if (!planned) throw new RangeError(`Run ${run.run_id} has no trial ${index}`);
  return planned;
}

const firstIndexes = new WeakMap<Run, Map<string, number>>();

/** In every version. Empty where the run has no such task. */
export function trialsOfTask(run: Run, taskId: string): readonly PlannedTrial[] {
  const first = firstIndexesOf(run).get(taskId);
  if (first === undefined) return [];
  return trialsOf(run).slice(first, first + trialAt(run, first).task.trials * run.versions.length);
}

function firstIndexesOf(run: Run): Map<string, number> {
  let indexes = firstIndexes.get(run);
  if (indexes) return indexes;
  indexes = new Map();
  for (const { task, index } of trialsOf(run)) if (!indexes.has(task.task_id)) indexes.set(task.task_id, index);
  firstIndexes.set(run, indexes);
  return indexes;
}

export function shardCount(run: Run): number {
  return Math.ceil(trialsOf(run).length / run.shard_size);
}

export function shardOf(run: Run, index: number): number {
  return Math.floor(index / run.shard_size);
}

export function trialsOfShard(run: Run, shard: number): readonly PlannedTrial[] {
  return trialsOf(run).slice(shard * run.shard_size, (shard + 1) * run.shard_size);
}

/** A trial's result before anything is known of it. */
export function pendingResult(run: Run, { task, version, trial }: PlannedTrial): Result {
  return {
    format: 1,
    run_id: run.run_id,
    timestamp: null,
    task_id: task.task_id,
    trial,
    status: 'pending',
    stop_reason: null,
    agent_config: {
      version: version.name,
      model: version.model ?? null,
      temperature: version.temperature ?? null,
      ...(version.reasoning_effort && { reasoning_effort: version.reasoning_effort }),
    },
    metrics: UNMEASURED,
    grading: { method: null, pass: null, evidence: '', checks: {}, failures: [] },
  };
}
