import { isOver, meanOf, ratio, sumOf, tidy } from '../util/numbers.ts';
import { overTrials, type Pair, type SideName, weightOf } from './pairing.ts';
import { type PermutationTest, rateOf } from './permutation.ts';
import { chanceOfRise, type Sample } from './sample.ts';
import type { TaskSummary } from './side.ts';
import type { Change } from './types.ts';

/** How a figure moved over the paired tasks for which both sides measured it. */
export interface Rise extends Change {
  pairs: Pair[];
  /** Relative. Endless where the figure left 0, or where spend no longer buys any success. */
  increase: number;
  p: number;
}

export function changeIn(figureOf: (side: SideName) => number | null): Change {
  return { before: figureOf('before'), after: figureOf('after') };
}

export const meanCost = (task: TaskSummary): number => (task.cost_usd?.total ?? 0) / task.trials;
export const meanTime = (task: TaskSummary): number => task.time_seconds?.mean ?? 0;

/** Cost per success. */
export function costRise(all: readonly Pair[]): Rise {
  const pairs = all.filter(({ before, after }) => before.cost_usd && after.cost_usd);
  const spend = (side: SideName): number => overTrials(pairs, side, meanCost);
  const passes = (side: SideName): number => overTrials(pairs, side, rateOf);
  const price = (spend('before') + spend('after')) / (passes('before') + passes('after'));

  // A ratio rises just as much as "cost, less the going price of a success if the trial passed" does.
  function surplus(task: TaskSummary): Sample {
    const { trials, passed } = task;
    const costSquares = (task.cost_usd?.sd ?? 0) ** 2 * (trials - 1);
    const together = (task.cost_usd?.of_passes ?? 0) - meanCost(task) * passed;
    const passSquares = passed * (1 - rateOf(task));
    const squares = Math.max(0, costSquares - 2 * price * together + price ** 2 * passSquares);
    return { trials, mean: meanCost(task) - price * rateOf(task), squares };
  }

  return {
    ...changeIn((side) => ratio(spend(side), passes(side))),
    pairs,
    increase:
      passes('before') > 0 ? increaseOf(spend('before') / passes('before'), spend('after') / passes('after')) : 0,
    p: chanceOfRise(pairs.map((pair) => samplesOf(pair, surplus, weightOf(pair)))),
  };
}

/** Time per trial, as a mean over tasks. */
export function timeRise(all: readonly Pair[]): Rise {
  const pairs = all.filter(({ before, after }) => before.time_seconds && after.time_seconds);
  const change = changeIn((side) => meanOf(pairs, (pair) => meanTime(pair[side])));
  const times = (task: TaskSummary): Sample => ({
    trials: task.trials,
    mean: meanTime(task),
    squares: (task.time_seconds?.sd ?? 0) ** 2 * (task.trials - 1),
  });
  return {
    ...change,
    pairs,
    increase: increaseOf(change.before ?? 0, change.after ?? 0),
    p: chanceOfRise(pairs.map((pair) => samplesOf(pair, times, 1))),
  };
}

function samplesOf(pair: Pair, sample: (task: TaskSummary) => Sample, weight: number) {
  return { before: sample(pair.before), after: sample(pair.after), weight };
}

function increaseOf(before: number, after: number): number {
  return after > before ? after / before - 1 : 0;
}

/** The smallest drop in completion that would count as beyond noise. Null where the base has not that much to lose. */
export function smallestDetectableDrop(
  pairs: readonly Pair[],
  test: PermutationTest,
  significance: number,
): number | null {
  if (pairs.length === 0) return null;
  const drop = rareDrop(pairs, test, significance);
  const toLose = sumOf(pairs, ({ before }) => rateOf(before));
  return isOver(drop, toLose) ? null : tidy(drop / pairs.length);
}

/** The smallest drop, summed over tasks, that shuffling makes rare enough. */
function rareDrop(pairs: readonly Pair[], test: PermutationTest, significance: number): number {
  const critical = test.critical(significance);
  if (!isOver(critical.p, significance)) return critical.drop;
  // Too few trials differ for any shuffle to be rare, so it takes further failures, each in a task of its own.
  // Each has this chance of falling on the candidate's side.
  const chance = meanOf(pairs, ({ before, after }) => after.trials / (before.trials + after.trials)) ?? 0.5;
  const further = Math.ceil(Math.log(significance / critical.p) / Math.log(chance));
  return critical.drop + further * (meanOf(pairs, ({ after }) => 1 / after.trials) ?? 1);
}
