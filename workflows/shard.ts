import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  getExternalWorkflowHandle,
  isCancellation,
  patched,
  rootCause,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { TodoTrial } from '../core/runs/open-run.ts';
import { isLive } from '../core/runs/transition.ts';
import type { WorkOrder } from '../core/runs/work-order.ts';
import { EMPTY_TALLY, endedIn, type ShardProgress } from '../core/schemas/progress.ts';
import type { RunRef } from '../core/schemas/run.ts';
import { count } from '../core/util/text.ts';
import { bookkeeping } from './bookkeeping.ts';
import { describeTally } from './details.ts';
import { isSpent, type Quota, quotaSignal, reportSignal, type ShardReport } from './messages.ts';
import { runWithRetries, type TrialEnd } from './trial.ts';

export interface ShardInput {
  run: RunRef;
  shard: number;
  take: WorkOrder['take'];
  /** Its first quota. */
  lease: Quota;
  /** No later shard waits for this one's slots. */
  last: boolean;
  /** It outlives the run's workflow when that continues as new, and so reports its end by signal. */
  detached?: boolean;
}

const TRIALS_PER_REPORT = 25;
/**
 * An ended trial is reported after this long, which Temporal stretches to about a second. Spare slots go back to the run
 * at once, unless the last report is this recent and they are less than this share of its concurrency.
 */
const HAND_BACK = { afterMs: 250, share: 0.125 };

/** Runs a batch of trials within its quota. It closes as Failed, with its last report, if any trial errored. */
export async function runShard(input: ShardInput): Promise<ShardReport> {
  const trials = new CancellationScope();
  const shard = new Shard(input);
  setHandler(quotaSignal, (quota) => {
    shard.quota = quota;
    if (quota.state === 'cancelled') trials.cancel();
  });
  setHandler(defineQuery<ShardProgress>('progress'), () => ({ ...shard.tally, in_flight: shard.inFlight }));

  const todo = await bookkeeping.openShard(input.run, input.shard, input.take);
  await Promise.all([trials.run(() => shard.runTrials(todo)), shard.keepReporting()]);
  await bookkeeping.closeShard(input.run, input.shard);

  const report = shard.takeReport(true);
  if (input.detached) await shard.send(report);
  if (report.tally.errored === 0) return report;
  const message = `${count(report.tally.errored, 'trial')} errored: ${report.fault?.message}`;
  throw ApplicationFailure.nonRetryable(message, 'TrialsErrored', report);
}

class Shard {
  quota: Quota;
  readonly tally = { ...EMPTY_TALLY };
  inFlight = 0;
  readonly #input: ShardInput;
  readonly #reportsEveryTrial = patched('report-every-trial');
  #unstarted = 0;
  #done = false;
  #ended: ShardReport['ended'] = [];
  #fault: ShardReport['fault'] = null;
  #reported = EMPTY_TALLY;
  #reportedAt = 0;
  #stopReported = false;

  constructor(input: ShardInput) {
    this.#input = input;
    this.quota = input.lease;
  }

  async runTrials(todo: TodoTrial[]): Promise<void> {
    const started: Promise<void>[] = [];
    this.#unstarted = todo.length;
    this.#showProgress();
    for (const trial of todo) {
      if (!(await this.#takeSlot())) break;
      started.push(this.#runTrial(trial));
    }
    await Promise.all(started);
    this.#done = true;
  }

  async keepReporting(): Promise<void> {
    for (;;) {
      await condition(() => this.#done || this.#isUrgent() || this.#hasNews());
      if (!this.#done && !this.#isUrgent()) await condition(() => this.#done || this.#isUrgent(), HAND_BACK.afterMs);
      if (this.#done) return;
      await this.send(this.takeReport());
    }
  }

  send(report: ShardReport): Promise<void> {
    // By the run's id alone, a shard that outlives a terminated launch for a moment would report to the next one.
    const execution = this.#input.detached ? undefined : workflowInfo().parent?.runId;
    return getExternalWorkflowHandle(this.#input.run.run_id, execution).signal(reportSignal, report);
  }

  takeReport(closing = false): ShardReport {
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
      detached: this.#input.detached ? { workflowId: workflowInfo().workflowId, closing } : undefined,
    };
  }

  /** Waits for a free slot. Returns false if no further trial is to start. */
  async #takeSlot(): Promise<boolean> {
    try {
      // A new quota can arrive between the condition holding and this code going on.
      while (!this.#mayStart() && isLive(this.quota)) await condition(() => this.#mayStart() || !isLive(this.quota));
    } catch (error) {
      if (isCancellation(error)) return false;
      throw error;
    }
    if (!this.#mayStart()) return false;
    this.#unstarted--;
    this.inFlight++;
    return true;
  }

  #mayStart(): boolean {
    const { quota } = this;
    const halted = quota.state !== 'running' || this.#fault?.stops_run || isSpent(quota, this.tally);
    return !halted && this.inFlight < quota.slots;
  }

  async #runTrial(trial: TodoTrial): Promise<void> {
    const end = await runWithRetries(trial, {
      run: this.#input.run,
      quota: () => this.quota,
      addSpend: (usd) => {
        this.tally.spent_usd += usd;
      },
    }).catch((error: Error): TrialEnd => {
      // Short of cancellation, only a store that would not record the fault leads here.
      if (!isCancellation(error)) this.#fault = { message: rootCause(error) ?? error.message, stops_run: true };
      return { status: 'pending' };
    });
    if (end.status === 'deferred') return this.#requeue(trial);
    this.inFlight--;
    if (end.status === 'pending') return;
    this.tally[end.status]++;
    this.#showProgress();
    // Neither a trial that only lacks evidence for a check nor one that errors again is a sign of an outage.
    if (!('fault' in end && trial.errored_before)) this.#ended.push({ index: trial.index, errored: 'fault' in end });
    if ('fault' in end && !this.#fault?.stops_run) {
      this.#fault = { message: end.fault.message, stops_run: end.fault.remedy === 'stop_run' };
    }
  }

  /** The worker read a pause or a stop in the store, which may reach this shard a moment later. */
  async #requeue(trial: TodoTrial): Promise<void> {
    await condition(() => this.quota.state !== 'running', 1_000).catch(() => {});
    this.inFlight--;
    this.#unstarted++;
    if (await this.#takeSlot()) await this.#runTrial(trial);
  }

  #showProgress(): void {
    setCurrentDetails(describeTally(this.tally, endedIn(this.tally) + this.inFlight + this.#unstarted));
  }

  /** Slots that this shard holds, cannot use, and has not yet handed back. */
  #spareSlots(): number {
    if (this.#input.last) return 0;
    return Math.min(this.quota.slots - this.#unstarted - this.inFlight, endedIn(this.tally) - endedIn(this.#reported));
  }

  #isUrgent(): boolean {
    const { quota } = this;
    if (!isLive(quota)) return false;
    const isRecent = Date.now() - this.#reportedAt < HAND_BACK.afterMs;
    return (
      (this.#fault?.stops_run === true && !this.#stopReported) ||
      (isSpent(quota, this.tally) && this.tally.spent_usd > this.#reported.spent_usd) ||
      this.#ended.length >= TRIALS_PER_REPORT ||
      this.#spareSlots() >= (isRecent ? quota.concurrency * HAND_BACK.share : 1)
    );
  }

  #hasNews(): boolean {
    if (this.#reportsEveryTrial) return endedIn(this.tally) > endedIn(this.#reported);
    const halted = this.quota.state === 'paused' && this.inFlight === 0 && this.#ended.length > 0;
    return isLive(this.quota) && (halted || this.#spareSlots() > 0 || this.tally.errored > this.#reported.errored);
  }
}
