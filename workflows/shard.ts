import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  getExternalWorkflowHandle,
  isCancellation,
  rootCause,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { RunRef, TodoTrial, WorkOrder } from '../activities/bookkeeping.ts';
import { EMPTY_TALLY, endedIn, type ShardProgress } from '../core/schemas/progress.ts';
import { count } from '../core/util/text.ts';
import { bookkeeping } from './bookkeeping.ts';
import { describeTally } from './details.ts';
import { isEnding, isSpent, type Lease, leaseSignal, reportSignal, type ShardReport } from './lease.ts';
import { settleTrial, type TrialEnd } from './trial.ts';

export interface ShardInput {
  run: RunRef;
  shard: number;
  take: WorkOrder['take'];
  lease: Lease;
  /** No later shard waits for this one's slots. */
  last: boolean;
}

const TRIALS_PER_REPORT = 25;
/**
 * Spare slots go back to the run at once, unless the last report is this recent. They then wait until they are this
 * share of its concurrency, or for a timer, which Temporal stretches to about a second.
 */
const HAND_BACK = { afterMs: 250, share: 0.125 };

/** Runs a batch of trials within its lease. It closes as Failed, with its last report, if any trial errored. */
export async function runShard(input: ShardInput): Promise<ShardReport> {
  const trials = new CancellationScope();
  const shard = new Shard(input);
  setHandler(leaseSignal, (lease) => {
    shard.lease = lease;
    if (lease.state === 'cancelled') trials.cancel();
  });
  setHandler(defineQuery<ShardProgress>('progress'), () => ({ ...shard.tally, in_flight: shard.inFlight }));

  const todo = await bookkeeping.openShard(input.run, input.shard, input.take);
  await Promise.all([trials.run(() => shard.runTrials(todo)), shard.keepReporting()]);
  await bookkeeping.closeShard(input.run, input.shard);

  const report = shard.takeReport();
  if (report.tally.errored === 0) return report;
  const message = `${count(report.tally.errored, 'trial')} errored: ${report.fault?.message}`;
  throw ApplicationFailure.nonRetryable(message, 'TrialsErrored', report);
}

class Shard {
  lease: Lease;
  readonly tally = { ...EMPTY_TALLY };
  inFlight = 0;
  readonly #input: ShardInput;
  #unstarted = 0;
  #done = false;
  #ended: ShardReport['ended'] = [];
  #fault: ShardReport['fault'] = null;
  #reported = EMPTY_TALLY;
  #reportedAt = 0;
  #stopReported = false;

  constructor(input: ShardInput) {
    this.#input = input;
    this.lease = input.lease;
  }

  async runTrials(todo: TodoTrial[]): Promise<void> {
    const started: Promise<void>[] = [];
    this.#unstarted = todo.length;
    for (const trial of todo) {
      if (!(await this.#awaitTurn())) break;
      started.push(this.#runTrial(trial));
    }
    await Promise.all(started);
    this.#done = true;
  }

  async keepReporting(): Promise<void> {
    // By its id alone, a shard that outlives a terminated launch for a moment would report to the next one.
    const run = getExternalWorkflowHandle(this.#input.run.run_id, workflowInfo().parent?.runId);
    for (;;) {
      await condition(() => this.#done || this.#isUrgent() || this.#hasNews());
      if (!this.#done && !this.#isUrgent()) await condition(() => this.#done || this.#isUrgent(), HAND_BACK.afterMs);
      if (this.#done) return;
      await run.signal(reportSignal, this.takeReport());
    }
  }

  takeReport(): ShardReport {
    const ended = this.#ended;
    const fault = this.#fault;
    this.#ended = [];
    this.#reported = { ...this.tally };
    this.#reportedAt = Date.now();
    this.#stopReported = fault?.stops_run === true;
    return {
      shard: this.#input.shard,
      tally: this.#reported,
      remaining: this.#unstarted + this.inFlight,
      ended,
      fault,
    };
  }

  /** False where no further trial is to start. */
  async #awaitTurn(): Promise<boolean> {
    try {
      // A new lease can arrive between the condition holding and this code going on.
      while (!this.#mayStart() && !isEnding(this.lease))
        await condition(() => this.#mayStart() || isEnding(this.lease));
    } catch (error) {
      if (isCancellation(error)) return false;
      throw error;
    }
    return this.#mayStart();
  }

  #mayStart(): boolean {
    const { lease } = this;
    const halted = lease.state !== 'running' || this.#fault?.stops_run || isSpent(lease, this.tally);
    return !halted && this.inFlight < lease.slots;
  }

  async #runTrial(trial: TodoTrial): Promise<void> {
    this.#unstarted--;
    this.inFlight++;
    const end = await settleTrial(trial, {
      run: this.#input.run,
      lease: () => this.lease,
      addSpend: (usd) => {
        this.tally.spent_usd += usd;
      },
    }).catch((error: Error): TrialEnd => {
      // Short of cancellation, only a store that would not record the fault leads here.
      if (!isCancellation(error)) this.#fault = { message: rootCause(error) ?? error.message, stops_run: true };
      return { status: 'pending' };
    });
    this.inFlight--;
    if (end.status === 'pending') return;
    this.tally[end.status]++;
    setCurrentDetails(describeTally(this.tally, endedIn(this.tally) + this.inFlight + this.#unstarted));
    // A trial that only lacks evidence for a check is no sign of an outage.
    this.#ended.push({ index: trial.index, errored: 'fault' in end });
    if ('fault' in end && !this.#fault?.stops_run) {
      this.#fault = { message: end.fault.message, stops_run: end.fault.remedy === 'stop_run' };
    }
  }

  /** Slots that this shard holds, cannot use, and has not yet handed back. */
  #spareSlots(): number {
    if (this.#input.last) return 0;
    return Math.min(this.lease.slots - this.#unstarted - this.inFlight, endedIn(this.tally) - endedIn(this.#reported));
  }

  #isUrgent(): boolean {
    const { lease } = this;
    if (isEnding(lease)) return false;
    const isRecent = Date.now() - this.#reportedAt < HAND_BACK.afterMs;
    return (
      (this.#fault?.stops_run === true && !this.#stopReported) ||
      (isSpent(lease, this.tally) && this.tally.spent_usd > this.#reported.spent_usd) ||
      this.#ended.length >= TRIALS_PER_REPORT ||
      this.#spareSlots() >= (isRecent ? lease.concurrency * HAND_BACK.share : 1)
    );
  }

  #hasNews(): boolean {
    const halted = this.lease.state === 'paused' && this.inFlight === 0 && this.#ended.length > 0;
    return !isEnding(this.lease) && (halted || this.#spareSlots() > 0 || this.tally.errored > this.#reported.errored);
  }
}
