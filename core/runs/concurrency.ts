import type { Settings } from '../schemas/run.ts';

// The whole rule for a concurrency that nobody chose. Workflows import this file, so it must stay free of Node.

/** A waiting sandbox takes far less. An own agent stays in memory throughout, and others only while a command runs. */
const MB_PER_TRIAL = { builtIn: 256, ownAgent: 512 };
/** A service stays in memory throughout too, and is reckoned at the same share of its limit as an own agent. */
const USUAL_SERVICE_SHARE = 1 / 4;
const HIGHEST_CEILING = 128;

/**
 * Whether the concurrency may grow, given what the user chose. Under a budget every trial in flight can overshoot it,
 * and a command knows nothing of the memory of standing workers.
 */
export function mayGrow(chosen: { concurrency?: number; budget_usd?: number | null; queue?: string }): boolean {
  return !chosen.concurrency && !chosen.budget_usd && !chosen.queue;
}

/** How far it may grow on an engine with this much memory. */
export function concurrencyCeiling(engine: { memoryMb: number; hasOwnAgent: boolean; servicesMb?: number }): number {
  const perTrial =
    MB_PER_TRIAL[engine.hasOwnAgent ? 'ownAgent' : 'builtIn'] + (engine.servicesMb ?? 0) * USUAL_SERVICE_SHARE;
  return Math.min(HIGHEST_CEILING, Math.ceil(engine.memoryMb / perTrial));
}

/** Each scored trial adds a slot, so a slow model soon gets more, and a run that only errors never does. */
export function concurrencyAfter(scored: number, { concurrency, concurrency_ceiling, budget_usd }: Settings): number {
  if (!concurrency_ceiling || !mayGrow({ budget_usd })) return concurrency;
  return Math.max(concurrency, Math.min(concurrency_ceiling, concurrency + scored));
}
