import { setTimeout as sleep } from 'node:timers/promises';
import type { RunAttempt } from '../activities/trials.ts';
import type { Engine } from '../core/sandbox/types.ts';

const TICK_MS = 1_000;

/**
 * Each trial that ends by itself costs Temporal and this worker a workflow task. While sandboxes are queueing to start,
 * a freed slot would only join that queue, so trials that have ended wait for the next tick and share one task.
 * Their results are in the store by then.
 */
export function withBatchedEnds(runAttempt: RunAttempt, engine?: Partial<Pick<Engine, 'queuedStarts'>>): RunAttempt {
  return async (attempt) => {
    const end = await runAttempt(attempt);
    if (engine?.queuedStarts) {
      await sleep(TICK_MS - (Date.now() % TICK_MS), undefined, { signal: attempt.signal }).catch(() => {});
    }
    return end;
  };
}
