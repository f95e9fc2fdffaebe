import { setTimeout as sleep } from 'node:timers/promises';
import { Fault, type Remedy } from '../schemas/errors.ts';
import type { Usage } from '../schemas/model.ts';
import type { Failure } from './errors.ts';
import type { RateLimiter, Slot } from './rate-limiter.ts';
import type { CallOptions } from './types.ts';

/** A model that is throttled for this long, with no call succeeding, is taken to be out of quota. */
const MAX_THROTTLED_MS = 10 * 60_000;
/** The hard cap on one call's waiting, since the agent's clock stands still meanwhile. */
const MAX_WAIT_MS = 30 * 60_000;
const MAX_BACK_OFF_MS = 60_000;

interface RetriableCall<T> {
  model: string;
  limiter: RateLimiter;
  /** An estimate of the call's tokens, for a configured rate limit. */
  tokens: number;
  /** A rejection, such as a RequestRefused, ends the call with no retry. */
  tryOnce(): Promise<{ answer: T } | Failure>;
}

interface Counts {
  started: number;
  throttles: number;
  faults: number;
}

/** Retries a call until it succeeds or no retry can help. Only the try that succeeds is on the agent's clock. */
export async function withRetries<T extends { usage: Usage | null }>(
  call: RetriableCall<T>,
  options: CallOptions,
): Promise<T> {
  const { signal, rateLimit } = options;
  const counts: Counts = { started: performance.now(), throttles: 0, faults: 0 };
  let resumeClock: (() => void) | undefined;
  const pauseClock = (since: number): void => {
    resumeClock ??= options.pauseClock?.(since);
  };

  try {
    for (let isRetry = false; ; isRetry = true) {
      signal.throwIfAborted();
      const acquiring = call.limiter.acquire({ signal, rateLimit, tokens: call.tokens, isRetry });
      if (acquiring instanceof Promise) pauseClock(performance.now());
      const slot = await acquiring;
      resumeClock?.();
      resumeClock = undefined;

      const sent = performance.now();
      let tokensUsed: number | undefined = 0;
      try {
        const outcome = await call.tryOnce();
        if ('answer' in outcome) {
          const { usage } = outcome.answer;
          tokensUsed = usage ? usage.input + usage.output : undefined;
          slot.succeeded();
          return outcome.answer;
        }
        // A try that the trial's own time limit ended was the agent's time.
        signal.throwIfAborted();
        pauseClock(sent);
        // The slot is held meanwhile, so that no other call adds to the load.
        await sleep(backOff(call.model, outcome, slot, counts, options.retries), undefined, { signal });
      } finally {
        slot.release(tokensUsed);
      }
    }
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    resumeClock?.();
  }
}

/** Milliseconds until the next try. Throws a Fault if the call is not to be tried again. */
function backOff(model: string, failure: Failure, slot: Slot, counts: Counts, retries: number): number {
  const fault = (remedy: Remedy, text: string): Fault => new Fault(`${model}: ${text}`, { source: 'provider', remedy });
  if (failure.kind !== 'throttled' && failure.kind !== 'transient') {
    throw fault(failure.kind === 'fatal' ? 'stop_run' : 'give_up', failure.message);
  }

  let waitMs = failure.waitMs ?? 0;
  if (failure.kind === 'throttled') {
    const firstMs = failure.waitMs === undefined ? 500 : 20;
    waitMs = Math.max(waitMs, jittered(firstMs * 2 ** counts.throttles++));
    if (slot.throttled() + waitMs > MAX_THROTTLED_MS) {
      const minutes = MAX_THROTTLED_MS / 60_000;
      throw fault(
        'stop_run',
        `the provider takes no call for over ${minutes} minutes, so its quota seems spent (${failure.message})`,
      );
    }
  } else {
    if (counts.faults >= retries) {
      throw fault('give_up', `no reply in ${retries === 0 ? '1 try' : `${retries + 1} tries`} (${failure.message})`);
    }
    waitMs = Math.max(waitMs, jittered(500 * 3 ** counts.faults++));
  }
  if (performance.now() + waitMs - counts.started > MAX_WAIT_MS) {
    throw fault('give_up', `no reply within ${MAX_WAIT_MS / 60_000} minutes (${failure.message})`);
  }
  return waitMs;
}

function jittered(ms: number): number {
  return Math.min(ms, MAX_BACK_OFF_MS) * (0.75 + Math.random() / 2);
}
