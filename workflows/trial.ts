import {
  ActivityFailure,
  ApplicationFailure,
  condition,
  isCancellation,
  proxyActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { AttemptEnd, AttemptFault, TrialActivities } from '../activities/trials.ts';
import type { TodoTrial } from '../core/runs/open-run.ts';
import { isLive } from '../core/runs/transition.ts';
import { trialQueueOf } from '../core/schemas/queues.ts';
import type { RunRef } from '../core/schemas/run.ts';
import { bookkeeping } from './bookkeeping.ts';
import type { Quota } from './messages.ts';

/** Together the first three outlast a restart of the Docker engine. */
const BACK_OFF_SECONDS = [2, 8, 32, 60];
/** Losing a worker uses none of a trial's retries. This only ends a trial that takes down each worker it reaches. */
const MAX_LOST_WORKERS = 20;

export type TrialEnd =
  { status: 'passed' | 'failed' | 'errored' | 'pending' | 'deferred' } | { status: 'errored'; fault: AttemptFault };

interface ShardView {
  run: RunRef;
  quota(): Quota;
  addSpend(usd: number): void;
}

/** Attempts a trial until it has a result, has errored or is deferred, or the run ends. */
export async function runWithRetries(trial: TodoTrial, shard: ShardView): Promise<TrialEnd> {
  let faults = 0;
  let lostWorkers = 0;

  for (;;) {
    const outcome = await attempt(shard.run, trial, shard.quota().retries);
    if (outcome !== 'lost' && outcome.spent_usd > trial.spent_usd) {
      shard.addSpend(outcome.spent_usd - trial.spent_usd);
      trial.spent_usd = outcome.spent_usd;
    }

    let waitSeconds = 1;
    if (outcome === 'lost') {
      const message = `${MAX_LOST_WORKERS} workers were lost while they ran this trial`;
      const fault: AttemptFault = { source: 'worker', remedy: 'give_up', message, spent_usd: trial.spent_usd };
      if (++lostWorkers >= MAX_LOST_WORKERS) return giveUp(shard.run, trial, fault);
    } else if ('status' in outcome) {
      return { status: outcome.status };
    } else {
      if (outcome.remedy !== 'retry' || faults >= shard.quota().retries) return giveUp(shard.run, trial, outcome);
      waitSeconds = BACK_OFF_SECONDS[Math.min(faults++, BACK_OFF_SECONDS.length - 1)] ?? waitSeconds;
    }

    await condition(() => !isLive(shard.quota()), waitSeconds * 1_000);
    await condition(() => shard.quota().state !== 'paused');
    if (!isLive(shard.quota())) return { status: 'pending' };
  }
}

async function attempt(run: RunRef, trial: TodoTrial, retries: number): Promise<AttemptEnd | AttemptFault | 'lost'> {
  const { runTrial } = proxyActivities<TrialActivities>({
    taskQueue: trialQueueOf(workflowInfo().taskQueue),
    activityId: `trial-${trial.index}`,
    summary: trial.label,
    // A trial has limits of its own. This one is only required.
    startToCloseTimeout: '30 days',
    // Long enough that trials ride out a restart of Temporal.
    heartbeatTimeout: '60 seconds',
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    // Temporal retries only a trial that a worker declined, which adds nothing to the history. It would count a deploy
    // or a lost worker as an attempt, so all else comes back here.
    retry: { nonRetryableErrorTypes: ['TemporalTimeout:Heartbeat', 'TemporalTimeout:StartToClose', 'NotFoundError'] },
  });
  try {
    return await runTrial(run, trial.index, retries);
  } catch (error) {
    if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
    const fault = error.cause instanceof ApplicationFailure ? error.cause.details?.[0] : undefined;
    return (fault as AttemptFault | undefined) ?? 'lost';
  }
}

async function giveUp(run: RunRef, trial: TodoTrial, fault: AttemptFault): Promise<TrialEnd> {
  await bookkeeping.markErrored(run, trial.index, { source: fault.source, message: fault.message });
  return { status: 'errored', fault };
}
