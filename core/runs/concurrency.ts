import type { Settings } from '../schemas/run.ts';

// The rule for a concurrency that nobody chose. Workflows import this file, so it must stay free of Node.

const HIGHEST_CEILING = 128;

/**
 * Where the concurrency starts and how far it may grow, given how many trials fit in the engine's memory. Under a budget
 * it does not grow, since every trial in flight can overshoot that.
 */
export function fittedConcurrency(
  fitting: number,
  { concurrency, budget_usd }: Pick<Settings, 'concurrency' | 'budget_usd'>,
): Pick<Settings, 'concurrency' | 'concurrency_ceiling'> {
  return {
    concurrency: Math.min(concurrency, fitting),
    concurrency_ceiling: budget_usd ? null : Math.min(HIGHEST_CEILING, fitting),
  };
}

/** Each scored trial adds a slot, so a slow model soon gets more, and a run that only errors never does. */
export function concurrencyAfter(scored: number, { concurrency, concurrency_ceiling, budget_usd }: Settings): number {
  if (!concurrency_ceiling || budget_usd) return concurrency;
  return Math.max(concurrency, Math.min(concurrency_ceiling, concurrency + scored));
}
