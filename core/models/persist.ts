import { setTimeout as sleep } from 'node:timers/promises';
import { Fault, type Remedy } from '../schemas/errors.ts';
import type { Api, Usage } from '../schemas/model.ts';
import type { Failure } from './failures.ts';
import type { Lane, Slot } from './lane.ts';
import { type CallOptions, RequestRefused } from './types.ts';

/** A model that lets nothing through for this long is taken to be out of quota. */
const MAX_SHUT_OUT_MS = 10 * 60_000;
/** The hard cap on one call's waiting, since the agent's clock stands still meanwhile. */
const MAX_WAIT_MS = 30 * 60_000;
const MAX_BACK_OFF_MS = 60_000;

export interface Errand<T> {
  model: string;
  api: Api;
  lane: Lane;
  /** A guess at the call's tokens, for a stated rate. */
  tokens: number;
  tryOnce(): Promise<{ answer: T } | Failure>;
}

interface Tally {
  started: number;
  throttles: number;
  faults: number;
}

/** Tries a call until it is answered or cannot be. Only the try that succeeds is on the agent's clock. */
export async function persist<T extends { usage: Usage | null }>(errand: Errand<T>, options: CallOptions): Promise<T> {
  const { signal, rateLimit } = options;
  const tally: Tally = { started: performance.now(), throttles: 0, faults: 0 };
  let resumeClock: (() => void) | undefined;
  const pauseClock = (since: number): void => {
    resumeClock ??= options.pauseClock?.(since);
  };

  try {
    for (let again = false; ; again = true) {
      signal.throwIfAborted();
      const entering = errand.lane.enter({ signal, rateLimit, tokens: errand.tokens, again });
      if (entering instanceof Promise) pauseClock(performance.now());
      const slot = await entering;
      resumeClock?.();
      resumeClock = undefined;

      const sent = performance.now();
      let tokensUsed: number | undefined = 0;
      try {
        const outcome = await errand.tryOnce();
        if ('answer' in outcome) {
          const { usage } = outcome.answer;
          tokensUsed = usage ? usage.input + usage.output : undefined;
          slot.succeeded();
          return outcome.answer;
        }
        if (outcome.kind === 'refused') throw new RequestRefused(outcome.message, { ...outcome, api: errand.api });
        // A try that the trial's own time limit ended was the agent's time.
        signal.throwIfAborted();
        pauseClock(sent);
        // The slot is held meanwhile, so that no other call takes up the pressure.
        await sleep(backOff(errand.model, outcome, slot, tally, options.retries), undefined, { signal });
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

/** Milliseconds until the next try. Throws a Fault where there is to be none. */
function backOff(model: string, failure: Failure, slot: Slot, tally: Tally, retries: number): number {
  const fault = (remedy: Remedy, text: string): Fault => new Fault(`${model}: ${text}`, { source: 'provider', remedy });
  if (failure.kind !== 'throttled' && failure.kind !== 'broken') {
    throw fault(failure.kind === 'fatal' ? 'stop_run' : 'give_up', failure.message);
  }

  let waitMs = failure.waitMs ?? 0;
  if (failure.kind === 'throttled') {
    const firstMs = failure.waitMs === undefined ? 500 : 20;
    waitMs = Math.max(waitMs, jittered(firstMs * 2 ** tally.throttles++));
    if (slot.throttled() + waitMs > MAX_SHUT_OUT_MS) {
      const minutes = MAX_SHUT_OUT_MS / 60_000;
      throw fault(
        'stop_run',
        `the provider takes no call for over ${minutes} minutes, so its quota seems spent (${failure.message})`,
      );
    }
  } else {
    if (tally.faults >= retries) {
      throw fault('give_up', `no reply in ${retries === 0 ? '1 try' : `${retries + 1} tries`} (${failure.message})`);
    }
    waitMs = Math.max(waitMs, jittered(500 * 3 ** tally.faults++));
  }
  if (performance.now() + waitMs - tally.started > MAX_WAIT_MS) {
    throw fault('give_up', `no reply within ${MAX_WAIT_MS / 60_000} minutes (${failure.message})`);
  }
  return waitMs;
}

function jittered(ms: number): number {
  return Math.min(ms, MAX_BACK_OFF_MS) * (0.75 + Math.random() / 2);
}
