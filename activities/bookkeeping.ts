import { ApplicationFailure } from '@temporalio/common';
import { type Notice, notify } from '../core/runs/notify.ts';
import {
  type OpenedRun,
  openNextRound,
  openRun,
  openShard,
  settingsOf,
  type TodoTrial,
  type Work,
} from '../core/runs/open-run.ts';
import { createPushedRun } from '../core/runs/pushed-run.ts';
import { applyEvents } from '../core/runs/state.ts';
import { type RunOutcome, storeReport } from '../core/runs/store-report.ts';
import { isHalted, type RunEvent } from '../core/runs/transition.ts';
import type { WorkOrder } from '../core/runs/work-order.ts';
import { Fault, type FaultSource, messageOf } from '../core/schemas/errors.ts';
import type { Control, RunRef, Settings } from '../core/schemas/run.ts';
import type { Store } from '../core/store/store.ts';

/** What the workflows read from the store and write to it. */
export interface Bookkeeping {
  /** Freezes a run of a pushed suite. Takes the input as it came from outside. */
  createRun(input: unknown, run: RunRef): Promise<void>;
  openRun(order: WorkOrder, queue: string): Promise<OpenedRun>;
  openNextRound(run: RunRef, done: number): Promise<Work>;
  /** Returns the stored settings, which is how a resumed run learns of new ones. */
  recordState(run: RunRef, events: RunEvent[]): Promise<Settings & { halted?: Pick<Control, 'state' | 'reason'> }>;
  openShard(run: RunRef, shard: number, take: WorkOrder['take']): Promise<TodoTrial[]>;
  markErrored(run: RunRef, index: number, fault: { source: FaultSource; message: string }): Promise<void>;
  closeShard(run: RunRef, shard: number): Promise<void>;
  writeReport(run: RunRef): Promise<RunOutcome>;
  notify(notice: Notice): Promise<void>;
}

export function createBookkeeping(store: Store): Bookkeeping {
  const { runs, trials, entries } = store;
  return {
    createRun: activity((input, ref) => createPushedRun(store, input, ref)),
    openRun: activity((order, queue) => openRun(store, order, queue)),
    openNextRound: activity(async (ref, done) => openNextRound(store, await runs.get(ref), done)),
    recordState: activity(async (ref, events) => {
      const control = await applyEvents(store, ref.run_id, ...events);
      const { state, reason } = control;
      return { ...settingsOf(control), ...(isHalted(control) && { halted: { state, reason } }) };
    }),
    openShard: activity(async (ref, shard, take) => openShard(store, await runs.get(ref), shard, take)),
    markErrored: activity(async (ref, index, fault) => trials.markErrored(await runs.get(ref), index, fault)),
    closeShard: activity(async (ref, shard) => void (await entries.summariseShard(await runs.get(ref), shard))),
    writeReport: activity(async (ref) => storeReport(store, await runs.get(ref))),
    notify: activity((notice) => notify(store, notice)),
  };
}

/** Makes Temporal retry only where that can help, and show the error's own message. */
function activity<Args extends unknown[], Value>(
  work: (...args: Args) => Promise<Value>,
): (...args: Args) => Promise<Value> {
  return (...args) =>
    work(...args).catch((error: unknown) => {
      const nonRetryable = !(error instanceof Fault && error.remedy === 'retry');
      throw ApplicationFailure.create({ message: messageOf(error), nonRetryable });
    });
}
