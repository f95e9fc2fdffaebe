import { setTimeout as sleep } from 'node:timers/promises';
import type { TrialServices } from '../core/trial/run-trial.ts';

const TICK_MS = 2_000;
/** With this many sandboxes yet to start, the engine has work in hand however late a slot is refilled. */
const BACKLOG = 12;

/**
 * Each result that reaches its shard alone costs a workflow task. So while the engine is what limits a worker,
 * results, which are committed by then, wait for the next tick and go together.
 */
export function gatherResults(services: TrialServices): { services: TrialServices; gathered(): Promise<void> } {
  const { engine } = services;
  let starting = 0;
  const counting: TrialServices['engine'] = engine && {
    start(options) {
      starting++;
      return engine.start(options).finally(() => starting--);
    },
  };
  return {
    services: { ...services, engine: counting },
    async gathered() {
      if (starting >= BACKLOG) await sleep(TICK_MS - (Date.now() % TICK_MS));
    },
  };
}
