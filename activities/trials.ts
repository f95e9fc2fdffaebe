import { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { Fault, type FaultSource, messageOf, type Remedy } from '../core/schemas/errors.ts';
import type { RunRef } from '../core/schemas/run.ts';
import { TrialFault, type TrialScore } from '../core/trial/run-trial.ts';
import { clip } from '../core/util/text.ts';

/** `deferred`: the run is paused or has stopped, so the trial did not start. */
export type AttemptEnd = TrialScore | { status: 'deferred'; spent_usd: 0 };

/** The details of the failure with which an attempt reports a fault. A failure without them is a lost worker. */
export interface AttemptFault {
  source: FaultSource;
  remedy: Remedy;
  message: string;
  spent_usd: number;
}

/** The workers that lacked something for a trial, and how often that happened. It travels in the trial's heartbeats. */
interface Declines {
  workers: string[];
  times: number;
}

/** This worker cannot run the trial, and another may. It goes back on the queue, at no cost to its retries. */
export class Declined extends Error {
  readonly declines?: Declines;

  constructor(message: string, declines?: Declines) {
    super(message);
    this.declines = declines;
  }
}

export interface Attempt {
  run: RunRef;
  index: number;
  retries: number;
  signal: AbortSignal;
  declines: Declines;
}

export type RunAttempt = (attempt: Attempt) => Promise<AttemptEnd>;

export interface TrialActivities {
  runTrial(run: RunRef, index: number, retries: number): Promise<AttemptEnd>;
}

/** Cancellation arrives in the reply to a heartbeat, but each one is a write: a busy worker spaces them out. */
const HEARTBEAT_MS = { shortest: 1_500, perTrialInFlight: 150, longest: 15_000 };

/** `leaving` fires when the worker gives up its trials in flight. */
export function createTrialActivities(runAttempt: RunAttempt, leaving: AbortSignal): TrialActivities {
  const inFlight = new Set<AbortController>();
  leaving.addEventListener('abort', () => {
    for (const attempt of inFlight) attempt.abort();
  });

  return {
    async runTrial(run, index, retries) {
      const context = Context.current();
      const attempt = new AbortController();
      context.cancellationSignal.addEventListener('abort', () => attempt.abort());
      inFlight.add(attempt);
      const { shortest, perTrialInFlight, longest } = HEARTBEAT_MS;
      const interval = Math.min(longest, Math.max(shortest, inFlight.size * perTrialInFlight));
      const declines: Declines | undefined = context.info.heartbeatDetails;
      const heartbeat = setInterval(() => context.heartbeat(declines), interval);
      try {
        leaving.throwIfAborted();
        const { signal } = attempt;
        return await runAttempt({ run, index, retries, signal, declines: declines ?? { workers: [], times: 0 } });
      } catch (error) {
        if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure('The run was cancelled');
        if (attempt.signal.aborted || leaving.aborted)
          throw ApplicationFailure.nonRetryable('The worker left', 'WorkerLeft');
        if (error instanceof Declined && error.declines) context.heartbeat(error.declines);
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
    // The jitter keeps a trial from meeting the same worker each time.
    return ApplicationFailure.create({
      type: 'Declined',
      message,
      nextRetryDelay: Math.round(800 + 400 * Math.random()),
    });
  }
  const fault = faultOf(error);
  return ApplicationFailure.nonRetryable(fault.message, 'TrialFault', fault);
}

function faultOf(error: unknown): AttemptFault {
  const { source, remedy } = error instanceof Fault ? error : ({ source: 'worker', remedy: 'give_up' } as const);
  const spent_usd = error instanceof TrialFault ? error.spent_usd : 0;
  return { source, remedy, message: clip(messageOf(error), 1_000), spent_usd };
}
