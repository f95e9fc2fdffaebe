import { z } from 'zod';
import { countTrials } from '../schemas/counts.ts';
import { UsageError } from '../schemas/errors.ts';
import { trialAt } from '../schemas/plan.ts';
import type { Tally } from '../schemas/progress.ts';
import type { Control, Run, RunRef, Settings } from '../schemas/run.ts';
import type { Store } from '../store/store.ts';
import { sumOf } from '../util/numbers.ts';
import { count } from '../util/text.ts';
import { applyEvents } from './state.ts';
import { checkShards, isTaken, type WorkOrder, workOrderSchema } from './work-order.ts';

/** What a run's workflow starts from. */
export interface OpenedRun {
  run: RunRef;
  take: WorkOrder['take'];
  state: Control['state'];
  settings: Settings;
  planned: number;
  /** For the Temporal UI: the suite and the size of the run, on one line. */
  title: string;
  /** What the store holds, but for the errored trials that are to run again. */
  tally: Tally;
  /** Each shard that has work, with the number of its trials to run. */
  todo: [shard: number, trials: number][];
  /** The pending trials that are not among those, as under `retry`. */
  left_pending: number;
  versions: number;
  /** The most trials that one task has in one version. */
  repeats: number;
}

export interface TodoTrial {
  index: number;
  label: string;
  spent_usd: number;
  errored_before?: boolean;
}

/** Checks a workflow's argument, finds the trials to run, and marks the run as running on `queue`. */
export async function openRun(store: Store, input: unknown, queue: string): Promise<OpenedRun> {
  const { data: order, error } = workOrderSchema.safeParse(input);
  if (!order) throw new UsageError(`The workflow's argument is not valid:\n${z.prettifyError(error)}`);
  const { run_id, take, marked } = order;
  const run = await store.runs.find(run_id);
  if (!run) throw new UsageError(`The store has no run "${run_id}". Give a whole id, as \`passk runs\` lists it.`);
  checkShards(run, order.shards);

  const work = await readWork(store, run, order);
  const control = await applyEvents(store, run_id, { type: 'start', queue, found: marked ? 'running' : undefined });
  return {
    ...work,
    run: { run_id, created_at: run.created_at },
    take,
    state: control.state,
    settings: settingsOf(control),
    title: `${plain(run.suite.name)}: ${count(run.tasks.length, 'task')}, ${count(run.versions.length, 'version')}`,
    versions: run.versions.length,
    repeats: run.tasks.reduce((most, task) => Math.max(most, task.trials), 0),
  };
}

export async function openShard(store: Store, run: Run, shard: number, take: WorkOrder['take']): Promise<TodoTrial[]> {
  const entries = (await store.entries.readShard(run, shard)).filter((entry) => isTaken(entry, { take }, run));
  return entries.map(({ index, spent_usd, result }) => {
    const { task, version, trial } = trialAt(run, index);
    const label = `${plain(task.task_id)} · ${plain(version.name)} · trial ${trial}`;
    return { index, label, spent_usd, errored_before: result.status === 'errored' || undefined };
  });
}

export function settingsOf({ concurrency, concurrency_ceiling, retries, budget_usd }: Control): Settings {
  return { concurrency, concurrency_ceiling, retries, budget_usd };
}

type Work = Pick<OpenedRun, 'todo' | 'tally' | 'planned' | 'left_pending'>;

async function readWork(store: Store, run: Run, order: Omit<WorkOrder, 'run_id'>): Promise<Work> {
  const todo: Work['todo'] = [];
  let [left, planned, spent_usd] = [countTrials([]), 0, 0];
  for await (const entries of store.entries.readRun(run)) {
    const others = entries.filter((entry) => !isTaken(entry, order, run));
    if (others.length < entries.length) todo.push([planned / run.shard_size, entries.length - others.length]);
    left = countTrials(others, left);
    planned += entries.length;
    spent_usd += sumOf(entries, (entry) => entry.spent_usd);
  }
  const { passed, failed, errored, pending } = left;
  return { todo, planned, left_pending: pending, tally: { passed, failed, errored, spent_usd } };
}

/** The Temporal UI reads summaries as Markdown. */
function plain(name: string): string {
  return name.slice(0, 50).replace(/[^\p{L}\p{N}_./-]/gu, ' ');
}
