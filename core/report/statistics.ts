import jStat from 'jstat';
import { sumOf, tidy } from '../util/numbers.ts';
import type { Range } from './types.ts';

/** C(passed, k) / C(trials, k): the chance that k trials, drawn without replacement, all passed. */
export function passAllK(passed: number, trials: number, k: number): number {
  if (passed < k) return 0;
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= (passed - drawn) / (trials - drawn);
  return chance;
}

/** 1 − C(trials − passed, k) / C(trials, k): the chance that at least one of k passed. */
export function passAtK(passed: number, trials: number, k: number): number {
  return 1 - passAllK(trials - passed, trials, k);
}

/** The 95% interval of a mean of per-task rates. Rates are often very skewed, so it takes Student's wider quantile. */
export function rateInterval(rates: readonly number[]): Range | null {
  return paddedInterval(rates, [0, 1], 1, jStat.studentt.inv(0.975, rates.length + 1));
}

/** The 95% interval of a mean of per-task differences, after Agresti and Min's for paired proportions. */
export function differenceInterval(differences: readonly number[]): Range | null {
  return paddedInterval(differences, [-1, 1], 0.5, 1.96);
}

/**
 * `quantile` standard errors either way, after adding `padding` imagined tasks at each end of the scale. Without them,
 * 30 tasks that all pass would claim 100% for certain, though a kind of task that fails one time in twenty is often
 * not drawn. With less padding, intervals over 30 tasks cover the truth less than 93% of the time.
 */
function paddedInterval(values: readonly number[], scale: Range, padding: number, quantile: number): Range | null {
  if (values.length === 0) return null;
  const [floor, ceiling] = scale;
  const size = values.length + 2 * padding;
  const paddedMean = (of: (value: number) => number): number =>
    (sumOf(values, of) + padding * (of(floor) + of(ceiling))) / size;
  const centre = paddedMean((value) => value);
  const variance = paddedMean((value) => (value - centre) ** 2);
  const reach = quantile * Math.sqrt(variance / size);
  return [tidy(Math.max(floor, centre - reach)), tidy(Math.min(ceiling, centre + reach))];
}
