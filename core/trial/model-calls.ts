import { addAbortListener } from 'node:events';
import type { CallOptions, ModelCall, ModelResponse } from '../models/types.ts';
import { Fault } from '../schemas/errors.ts';
import { chargeOf } from '../schemas/model.ts';
import type { JournalCall } from '../schemas/trial-records.ts';
import { hashBytes } from '../util/hash.ts';
import type { AgentClock } from './clock.ts';
import type { TrialContext } from './context.ts';

/** Past the trial's time limit, a call is given that limit again, within these bounds, to show that it is only slow. */
const GRACE_SECONDS = { least: 20, most: 300 };
const MAX_TIMER_MS = 2 ** 31 - 1;

interface Caller {
  signal: AbortSignal;
  clock: AgentClock;
}

/** Answers from the trial's memory where it can, and otherwise asks the provider and remembers the reply. */
export async function callOrRecall(
  context: TrialContext,
  call: ModelCall,
  caller: Caller,
): Promise<{ journalled: JournalCall; response: ModelResponse }> {
  const { clock } = caller;
  const request_hash = hashBytes(JSON.stringify([call.model, call.request])).slice(0, 32);
  const recalled = context.memory.recall(request_hash);
  if (recalled) {
    clock.catchUp(recalled);
    return { journalled: recalled, response: recalled };
  }

  const at = clock.seconds;
  const response = await callProvider(context, call, caller, (options) => context.models.call(call, options));
  const { native: _native, ...metered } = response;
  const journalled = { ...metered, request_hash, at, seconds: clock.since(at) };
  context.memory.remember(journalled);
  context.memory.spend(chargeOf(response).usd);
  return { journalled, response };
}

/**
 * Decides whose time a provider call takes. A reply that comes late is the model's slowness, and stays on the agent's
 * clock. A try that does not end by its deadline is the provider's fault: its time is given back, and it is repeated.
 */
export function callProvider<T>(
  { run, suite, retries }: TrialContext,
  { model, onDelay }: Pick<ModelCall, 'model' | 'onDelay'>,
  caller: Caller,
  send: (options: CallOptions) => Promise<T>,
): Promise<T> {
  const settings = { retries, price: run.prices[model], rateLimit: suite.rate_limits[model] };
  return caller.clock.provisionally(async () => {
    for (let tries = 1; ; tries++) {
      using deadline = startDeadline(caller);
      try {
        return await send({ ...settings, signal: deadline.signal, pauseClock: deadline.pauseClock });
      } catch (error) {
        if (caller.signal.aborted || !deadline.signal.aborted) throw error;
        onDelay?.();
        if (tries <= retries) continue;
        const message = `${model}: no whole reply in ${tries === 1 ? '1 try' : `${tries} tries`}, long past max_seconds`;
        throw new Fault(message, { source: 'provider', remedy: 'give_up' });
      }
    }
  });
}

/** The deadline of one try. It starts afresh after each wait for a rate limit or a back-off. */
function startDeadline({ clock, signal }: Caller): Required<Pick<CallOptions, 'signal' | 'pauseClock'>> & Disposable {
  const controller = new AbortController();
  const stopped = addAbortListener(signal, () => controller.abort(signal.reason));
  let timer: NodeJS.Timeout | undefined;

  function start(): void {
    const sent = performance.now();
    const grace = Math.min(Math.max(clock.limitSeconds, GRACE_SECONDS.least), GRACE_SECONDS.most);
    const waitMs = (Math.max(0, clock.limitSeconds - clock.seconds) + grace) * 1000;
    const expire = (): void => {
      clock.pause(sent)();
      controller.abort(new Error('The provider gave no whole reply in time'));
    };
    clearTimeout(timer);
    timer = setTimeout(expire, Math.min(waitMs, MAX_TIMER_MS));
  }

  start();
  return {
    signal: controller.signal,
    pauseClock(since) {
      clearTimeout(timer);
      const resume = clock.pause(since);
      return () => {
        resume();
        start();
      };
    },
    [Symbol.dispose]() {
      clearTimeout(timer);
      stopped[Symbol.dispose]();
    },
  };
}
