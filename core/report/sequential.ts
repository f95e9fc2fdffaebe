import { isOver, meanOf, sumOf } from '../util/numbers.ts';
import { dropIn, type Pair, type SideName } from './pairing.ts';

/** The trials that every task has had at each look of `--decide`. Later rounds are larger, so that looks stay few. */
export function looksUpTo(mostTrials: number): number[] {
  const looks = [1];
  for (let trials = 1; trials < mostTrials; looks.push(trials)) {
    trials = Math.min(mostTrials, Math.max(trials + 1, Math.floor(trials * 1.34)));
  }
  return looks;
}

/**
 * How much likelier the results must be with no drop than with a RED one. By Ville's inequality, such a drop reaches
 * that ratio at most one time in so many, however often the run is looked at. In large suites it is far rarer.
 */
const LIKELIHOOD_RATIO = 3;

/**
 * Wald's sequential test of no drop in completion against a drop of `red`. When no trial is left to run, the likelier
 * of the two stands.
 */
export function completionHolds(pairs: readonly Pair[], red: number, isLastLook: boolean): boolean {
  const drop = meanOf(pairs, dropIn);
  if (drop === null) return false;
  if (isLastLook) return !isOver(drop, red / 2);
  // Tasks that always pass show no variance, but they would have some after such a drop.
  const least = ((red / 2) * sumOf(pairs, ({ after }) => 1 / after.trials)) / pairs.length ** 2;
  const variance = Math.max(least, varianceFrom(pairs, 'before') + varianceFrom(pairs, 'after'));
  return (red * (red / 2 - drop)) / variance >= Math.log(LIKELIHOOD_RATIO);
}

/** One side's part of the variance of the drop in completion, if both sides are the same agent. */
export function varianceFrom(pairs: readonly Pair[], side: SideName): number {
  const ofMeans = sumOf(pairs, (pair) => {
    const passed = pair.before.passed + pair.after.passed;
    const trials = pair.before.trials + pair.after.trials;
    return (passed * (trials - passed)) / (trials * (trials - 1)) / pair[side].trials;
  });
  return ofMeans / pairs.length ** 2;
}
