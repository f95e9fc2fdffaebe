import { z } from 'zod';
import { countTrials } from '../schemas/counts.ts';
import { UsageError } from '../schemas/errors.ts';
import { trialAt } from '../schemas/plan.ts';
import type { Tally } from '../schemas/progress.ts';
import type { Control, Run, RunRef, Settings } from '../schemas/run.ts';
import type { Store } from '../store/store.ts';
import { sumOf } from '../util/numbers.ts';
import { count } from '../util/text.ts';
import { addRound, reopenRounds, startRounds } from './rounds.ts';
import { applyEvents } from './state.ts';
import { checkShards, isTaken, type WorkOrder, workOrderSchema } from './work-order.ts';

/** What a run's workflow starts from. */
export interface OpenedRun extends Work {
  run: RunRef;
  state: Control['state'];
  settings: Settings;
  /** For the Temporal UI: the suite and the size of the run, on one line. */
  title: string;
  versions: number;
  /** The most trials that one task has in one version. */
  repeats: number;
}

/** The trials to run next. Under `--decide` it covers only those that a round has asked for. */
export interface Work {
  take: WorkOrder['take'];
  planned: number;
  /** What the store holds, but for the errored trials that are to run again. */
  tally: Tally;
  /** Each shard that has work, with the number of its trials to run. */
  todo: [shard: number, trials: number][];
  /** The pending trials that are not among those, as under `retry`. */
  left_pending: number;
  /** Under `--decide`, the number of the present round, from 1. Null once the verdict is known, and in other runs. */
  round: number | null;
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
  const { run_id, marked } = order;
  const run = await store.runs.find(run_id);
  if (!run) throw new UsageError(`The store has no run "${run_id}". Give a whole id, as \`passk runs\` lists it.`);
  checkShards(run, order.shards);

  const isDeciding = run.decide && run.kind === 'run';
  if (isDeciding) await startRounds(store, run);
  let work = await readWork(store, run, order);
  if (isDeciding && work.round === null && work.todo.length > 0) {
    await reopenRounds(store, run);
    work = await readWork(store, run, order);
  }
  const control = await applyEvents(store, run_id, { type: 'start', queue, found: marked ? 'running' : undefined });
  return {
    ...work,
    run: { run_id, created_at: run.created_at },
    state: control.state,
    settings: settingsOf(control),
    title: `${plain(run.suite.name)}: ${count(run.tasks.length, 'task')}, ${count(run.versions.length, 'version')}`,
    versions: run.versions.length,
    repeats: run.tasks.reduce((most, task) => Math.max(most, task.trials), 0),
  };
}

/** Under `--decide`, once no trial of round number `done` is pending: decides on another round, and finds its trials. */
export async function openNextRound(store: Store, run: Run, done: number): Promise<Work> {
  await addRound(store, run, done);
  return readWork(store, run, { take: 'pending' });
}

export async function openShard(store: Store, run: Run, shard: number, take: WorkOrder['take']): Promise<TodoTrial[]> {
  const entries = (await store.entries.readShard(run, shard)).filter(
    (entry) => !entry.unasked && isTaken(entry, { take }, run),
  );
  return entries.map(({ index, spent_usd, result }) => {
    const { task, version, trial } = trialAt(run, index);
    const label = `${plain(task.task_id)} · ${plain(version.name)} · trial ${trial}`;
    return { index, label, spent_usd, errored_before: result.status === 'errored' || undefined };
  });
}

export function settingsOf({ concurrency, concurrency_ceiling, retries, budget_usd }: Control): Settings {
  return { concurrency, concurrency_ceiling, retries, budget_usd };
}

async function readWork(store: Store, run: Run, order: Omit<WorkOrder, 'run_id'>): Promise<Work> {
  const todo: Work['todo'] = [];
  const rounds = await store.entries.readRounds(run);
  let [left, shard, planned, spent_usd] = [countTrials([]), 0, 0, 0];
  for await (const all of store.entries.readRun(run)) {
    const entries = all.filter((entry) => !entry.unasked);
    const others = entries.filter((entry) => !isTaken(entry, order, run));
    if (others.length < entries.length) todo.push([shard, entries.length - others.length]);
    left = countTrials(others, left);
    shard++;
    planned += entries.length;
    spent_usd += sumOf(entries, (entry) => entry.spent_usd);
  }
  const { passed, failed, errored, pending } = left;
  const round = rounds && !rounds.ended ? rounds.rounds.length : null;
  return {
    take: order.take,
    todo,
    planned,
    round,
    left_pending: pending,
    tally: { passed, failed, errored, spent_usd },
  };
}

/** The Temporal UI reads summaries as Markdown. */
function plain(name: string): string {
  return name.slice(0, 50).replace(/[^\p{L}\p{N}_./-]/gu, ' ');
}
