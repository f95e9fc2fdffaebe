import { ApplicationFailure } from '@temporalio/common';
import { z } from 'zod';
import type { FindRun } from '../core/runs/find-run.ts';
import { type Notice, notify } from '../core/runs/notify.ts';
import { createPushedRun } from '../core/runs/pushed-run.ts';
import { type RunOutcome, storeReport } from '../core/runs/store-report.ts';
import { checkShards, isTaken, type WorkOrder, workOrderSchema } from '../core/runs/work-order.ts';
import { Fault, type FaultSource, messageOf, UsageError } from '../core/schemas/errors.ts';
import { trialAt } from '../core/schemas/plan.ts';
import { EMPTY_TALLY, sumTallies, type Tally, tallyOf } from '../core/schemas/progress.ts';
import { type Control, isLive, type Run, type RunRef, type Settings, setGoing } from '../core/schemas/run.ts';
import type { Store } from '../core/store/store.ts';
import { count } from '../core/util/text.ts';

export type { RunRef, WorkOrder };
export { checkShards, isTaken };

export interface OpenedRun {
  run: RunRef;
  take: WorkOrder['take'];
  /** Left out, the run is running. */
  state?: Control['state'];
  settings: Settings;
  planned: number;
  /** For the Temporal UI: the suite and the size of the run, on one line. */
  title: string;
  /** What the store holds, but for the errored trials that are to run again. */
  tally: Tally;
  /** Each shard that has work, with the number of its trials to run. */
  todo: [shard: number, trials: number][];
  versions: number;
  /** The most trials that one task has in one version. */
  repeats: number;
}

export interface TodoTrial {
  index: number;
  label: string;
  spent_usd: number;
}

/** What the workflows read from the store and write to it. */
export interface Bookkeeping {
  /** Freezes a run of a pushed suite. Takes the input as it came from outside. */
  createRun(input: unknown, run: RunRef): Promise<void>;
  /** Takes the order as it came from outside, and marks the run as running on `queue`. */
  openRun(order: WorkOrder, queue: string): Promise<OpenedRun>;
  /** Gives the settings as they now stand, which is how a resumed run learns of new ones. */
  recordState(run: RunRef, change: Pick<Control, 'state' | 'reason'>): Promise<Settings>;
  openShard(run: RunRef, shard: number, take: WorkOrder['take']): Promise<TodoTrial[]>;
  markErrored(run: RunRef, index: number, fault: { source: FaultSource; message: string }): Promise<void>;
  closeShard(run: RunRef, shard: number): Promise<void>;
  writeReport(run: RunRef): Promise<RunOutcome>;
  notify(notice: Notice): Promise<void>;
}

export function createBookkeeping(store: Store, findRun: FindRun): Bookkeeping {
  return {
    createRun: readably((input, ref) => createPushedRun(store, input, ref)),
    openRun: readably((order, queue) => openRun(store, order, queue)),
    recordState: readably(async (ref, change) => {
      // A workflow that has yet to hear of a cancel must not undo it.
      const unlessEnded = (stored: Control): Partial<Control> => (isLive(change) && !isLive(stored) ? {} : change);
      return settingsOf(await store.runs.updateControl(ref.run_id, unlessEnded));
    }),
    openShard: readably(async (ref, shard, take) => {
      const run = await findRun(ref);
      const todo = (await store.entries.readShard(run, shard)).filter((entry) => isTaken(entry, { take }, run));
      return todo.map(({ index, spent_usd }) => ({ index, label: labelOf(run, index), spent_usd }));
    }),
    markErrored: readably(async (ref, index, fault) => store.trials.markErrored(await findRun(ref), index, fault)),
    closeShard: readably(async (ref, shard) => void (await store.entries.summariseShard(await findRun(ref), shard))),
    writeReport: readably(async (ref) => storeReport(store, await findRun(ref))),
    notify: readably((notice) => notify(store, notice)),
  };
}

async function openRun(store: Store, input: WorkOrder, queue: string): Promise<OpenedRun> {
  const { data: order, error } = workOrderSchema.safeParse(input);
  if (!order) throw new UsageError(`The workflow's argument is not valid:\n${z.prettifyError(error)}`);
  const run = await store.runs.find(order.run_id);
  if (!run)
    throw new UsageError(`The store has no run "${order.run_id}". Give a whole id, as \`passk runs\` lists it.`);
  checkShards(run, order.shards);

  const todo: OpenedRun['todo'] = [];
  let tally = EMPTY_TALLY;
  let planned = 0;
  for await (const entries of store.entries.readRun(run)) {
    const shard = planned / run.shard_size;
    const taken = new Set(entries.filter((entry) => isTaken(entry, order, run)));
    if (taken.size > 0) todo.push([shard, taken.size]);
    const standing = entries.map((entry) => (taken.has(entry) ? { ...tallyOf(entry), errored: 0 } : tallyOf(entry)));
    tally = sumTallies([tally, ...standing]);
    planned += entries.length;
  }

  const control = await store.runs.updateControl(run.run_id, (stored) => ({
    queue,
    ...setGoing(stored, order.marked ? 'running' : stored.state),
  }));
  return {
    run: { run_id: run.run_id, created_at: run.created_at },
    take: order.take,
    state: control.state,
    settings: settingsOf(control),
    planned,
    title: `${plain(run.suite.name)}: ${count(run.tasks.length, 'task')}, ${count(run.versions.length, 'version')}`,
    tally,
    todo,
    versions: run.versions.length,
    repeats: run.tasks.reduce((most, task) => Math.max(most, task.trials), 0),
  };
}

function settingsOf({ concurrency, concurrency_ceiling, retries, budget_usd }: Control): Settings {
  return { concurrency, concurrency_ceiling, retries, budget_usd };
}

/** The Temporal UI reads summaries as Markdown. */
function plain(name: string): string {
  return name.slice(0, 50).replace(/[^\p{L}\p{N}_./-]/gu, ' ');
}

function labelOf(run: Run, index: number): string {
  const { task, version, trial } = trialAt(run, index);
  return `${plain(task.task_id)} · ${plain(version.name)} · trial ${trial}`;
}

/** Temporal tries again only where that can help, and shows the error's own words. */
function readably<Args extends unknown[], Value>(
  activity: (...args: Args) => Promise<Value>,
): (...args: Args) => Promise<Value> {
  return (...args) =>
    activity(...args).catch((error: unknown) => {
      const nonRetryable = !(error instanceof Fault && error.remedy === 'retry');
      throw ApplicationFailure.create({ message: messageOf(error), nonRetryable });
    });
}
