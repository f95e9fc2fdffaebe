import type { Settings } from '../schemas/run.ts';

// The rule for a concurrency that nobody chose. Workflows import this file, so it must stay free of Node.

const HIGHEST_CEILING = 128;

/**
 * Whether the concurrency may grow, given what the user chose. Under a budget every trial in flight can overshoot it,
 * and a command knows nothing of the memory of standing workers.
 */
export function mayGrow(chosen: { concurrency?: number; budget_usd?: number | null; queue?: string }): boolean {
  return !chosen.concurrency && !chosen.budget_usd && !chosen.queue;
}

/** Where the concurrency starts and how far it may grow, given how many trials fit in the engine's memory. */
export function fittedConcurrency(
  fitting: number,
  { concurrency, budget_usd }: Pick<Settings, 'concurrency' | 'budget_usd'>,
): Pick<Settings, 'concurrency' | 'concurrency_ceiling'> {
  return {
    concurrency: Math.min(concurrency, fitting),
    concurrency_ceiling: mayGrow({ budget_usd }) ? Math.min(HIGHEST_CEILING, fitting) : null,
  };
}

/** Each scored trial adds a slot, so a slow model soon gets more, and a run that only errors never does. */
export function concurrencyAfter(scored: number, { concurrency, concurrency_ceiling, budget_usd }: Settings): number {
  if (!concurrency_ceiling || !mayGrow({ budget_usd })) return concurrency;
  return Math.max(concurrency, Math.min(concurrency_ceiling, concurrency + scored));
}
