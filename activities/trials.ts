import { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import type { FindRun } from '../core/runs/find-run.ts';
import { Fault, type FaultSource, messageOf, type Remedy } from '../core/schemas/errors.ts';
import type { Run } from '../core/schemas/run.ts';
import { runTrial, TrialFault, type TrialScore, type TrialServices } from '../core/trial/run-trial.ts';
import { clip } from '../core/util/text.ts';
import type { RunRef } from './bookkeeping.ts';
import { gatherResults } from './gather.ts';

export type { TrialScore };

/** The details of the failure with which an attempt reports a fault. A failure without them is a lost worker. */
export interface AttemptFault {
  source: FaultSource;
  remedy: Remedy;
  message: string;
  spent_usd: number;
}

/** This worker cannot run the trial, and another may. It goes back on the queue, at no cost to its retries. */
export class Declined extends Error {}

export interface Attempt {
  run: Run;
  index: number;
  /** The id of the shard's workflow, which is new at each launch of the run. */
  shardId: string;
  signal: AbortSignal;
  proceed(): Promise<TrialScore>;
}

/** Lets a worker hold back, decline or watch each attempt. */
export type Around = (attempt: Attempt) => Promise<TrialScore>;

export interface TrialActivities {
  runTrial(run: RunRef, index: number, retries: number): Promise<TrialScore>;
}

/** Cancellation arrives in the reply to a heartbeat, but each one is a write: a busy worker spaces them out. */
const HEARTBEAT_MS = { shortest: 1_500, perTrialInFlight: 150, longest: 15_000 };

const DECLINED_WAIT_MS = 1_000;

/** `leaving` fires when the worker gives up its trials in flight. */
export function createTrialActivities(
  given: TrialServices,
  findRun: FindRun,
  leaving: AbortSignal,
  around: Around = (attempt) => attempt.proceed(),
): TrialActivities {
  const { services, gathered } = gatherResults(given);
  const inFlight = new Set<AbortController>();
  leaving.addEventListener('abort', () => {
    for (const attempt of inFlight) attempt.abort();
  });

  return {
    async runTrial(ref, index, retries) {
      const context = Context.current();
      const attempt = new AbortController();
      context.cancellationSignal.addEventListener('abort', () => attempt.abort());
      inFlight.add(attempt);
      const { shortest, perTrialInFlight, longest } = HEARTBEAT_MS;
      const interval = Math.min(longest, Math.max(shortest, inFlight.size * perTrialInFlight));
      const heartbeat = setInterval(() => context.heartbeat(), interval);
      try {
        leaving.throwIfAborted();
        const run = await findRun(ref);
        const { signal } = attempt;
        const shardId = context.info.workflowExecution?.workflowId ?? run.run_id;
        const proceed = (): Promise<TrialScore> => runTrial(services, run, index, { retries, signal });
        const { status, spent_usd } = await around({ run, index, shardId, signal, proceed });
        await gathered();
        return { status, spent_usd };
      } catch (error) {
        if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure('The run was cancelled');
        if (attempt.signal.aborted || leaving.aborted)
          throw ApplicationFailure.nonRetryable('The worker left', 'WorkerLeft');
        throw failureOf(error);
      } finally {
        clearInterval(heartbeat);
        inFlight.delete(attempt);
      }
    },
  };
}

function failureOf(error: unknown): ApplicationFailure {
  if (error instanceof Declined) {
    const message = clip(error.message, 1_000);
    return ApplicationFailure.create({ type: 'Declined', message, nextRetryDelay: DECLINED_WAIT_MS });
  }
  const fault = faultOf(error);
  return ApplicationFailure.nonRetryable(fault.message, 'TrialFault', fault);
}

function faultOf(error: unknown): AttemptFault {
  const { source, remedy } = error instanceof Fault ? error : ({ source: 'worker', remedy: 'give_up' } as const);
  const spent_usd = error instanceof TrialFault ? error.spent_usd : 0;
  return { source, remedy, message: clip(messageOf(error), 1_000), spent_usd };
}
