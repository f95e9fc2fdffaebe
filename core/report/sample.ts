import jStat from 'jstat';
import { sumOf, tidy } from '../util/numbers.ts';
import type { Spread } from './types.ts';

/** One side's trials of a task, for a quantity such as cost. */
export interface Sample {
  trials: number;
  mean: number;
  /** The sum of squared distances from the mean. */
  squares: number;
}

const NO_TRIALS: Sample = { trials: 0, mean: 0, squares: 0 };

/** Two sets of trials as one. */
export function pooledSample(a: Sample = NO_TRIALS, b: Sample = NO_TRIALS): Sample {
  const trials = a.trials + b.trials;
  const gap = b.mean - a.mean;
  return {
    trials,
    mean: a.mean + (gap * b.trials) / trials,
    squares: a.squares + b.squares + (gap ** 2 * a.trials * b.trials) / trials,
  };
}

export function spreadOfSample({ trials, mean, squares }: Sample): Spread {
  return { mean: tidy(mean), sd: trials > 1 ? tidy(Math.sqrt(squares / (trials - 1))) : null, trials };
}

export function sampleOfSpread({ trials, mean, sd }: Spread): Sample {
  return { trials, mean, squares: (sd ?? 0) ** 2 * (trials - 1) };
}

/**
 * The permutation test for a rise in a quantity, by the normal curve with the shuffle's exact variance: a baseline keeps
 * each task's mean and spread, and not its single trials.
 */
export function chanceOfRise(pairs: readonly { before: Sample; after: Sample; weight: number }[]): number {
  const rise = sumOf(pairs, ({ before, after, weight }) => weight * (after.mean - before.mean));
  const variance = sumOf(pairs, ({ before, after, weight }) => {
    const inverseSize = 1 / before.trials + 1 / after.trials;
    const squares = before.squares + after.squares + (after.mean - before.mean) ** 2 / inverseSize;
    return (weight ** 2 * inverseSize * squares) / (before.trials + after.trials - 1);
  });
  return variance > 0 ? 1 - jStat.normal.cdf(rise, 0, Math.sqrt(variance)) : 1;
}
