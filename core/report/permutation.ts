import jStat from 'jstat';
import { isOver, sumOf } from '../util/numbers.ts';
import { convolve, type Term, windowOf } from './convolution.ts';
import { passAllK } from './statistics.ts';

export interface Passes {
  passed: number;
  trials: number;
}

interface PairedPasses {
  before: Passes;
  after: Passes;
}

/** How much worse one task got. Its values are whole multiples of 1 / `denominator`. */
interface Statistic {
  drop(pair: PairedPasses): number;
  denominator(pair: PairedPasses): number;
}

export const rateOf = ({ passed, trials }: Passes): number => passed / trials;

/** pass^k of one side, at the smaller side's k. */
export function reliabilityOf(pair: PairedPasses, side: keyof PairedPasses): number {
  return passAllK(pair[side].passed, pair[side].trials, Math.min(pair.before.trials, pair.after.trials));
}

export const COMPLETION: Statistic = {
  drop: ({ before, after }) => rateOf(before) - rateOf(after),
  denominator: ({ before, after }) => before.trials * after.trials,
};

export const RELIABILITY: Statistic = {
  drop: (pair) => reliabilityOf(pair, 'before') - reliabilityOf(pair, 'after'),
  denominator({ before, after }) {
    const k = Math.min(before.trials, after.trials);
    // C(n, k) of the larger side. The smaller side's is 1.
    return Math.round(1 / passAllK(k, Math.max(before.trials, after.trials), k));
  },
};

export const TOTAL_PASSES: Statistic = { drop: ({ after }) => -after.passed, denominator: () => 1 };

/** Counts the tasks that went from all passing to all failing. With under three trials a side, flaky ones often do. */
export const COLLAPSES: Statistic = {
  drop: ({ before, after }) =>
    Number(Math.min(before.trials, after.trials) >= 3 && before.passed === before.trials && after.passed === 0),
  denominator: () => 1,
};

export interface PermutationTest {
  /** The chance of a total drop at least as large, if the side that a trial is on made no difference. */
  p: number;
  /** The smallest total drop whose p is at most `significance`, or else the largest that a shuffle can give. */
  critical(significance: number): { drop: number; p: number };
}

const FINEST_GRID = 1e9;
const WIDEST_WINDOW = 2 ** 14;

/** Shuffles trials between the two sides, within each task, in every possible way. */
export function permutationTest(pairs: readonly PairedPasses[], statistic: Statistic): PermutationTest {
  const kinds = kindsOf(pairs, statistic);
  const grid = gridFor(kinds);
  const distribution = convolve(termsOn(grid, kinds));
  const observed = sumOf(kinds, (kind) => sumOf(kind.observed, (drop) => Math.round((drop - kind.least) * grid)));
  const least = sumOf(kinds, (kind) => kind.least * kind.observed.length);

  function critical(significance: number): { drop: number; p: number } {
    let [low, high] = [0, distribution.highest];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (isOver(distribution.chanceOfAtLeast(middle), significance)) low = middle + 1;
      else high = middle;
    }
    return { drop: least + low / grid, p: distribution.chanceOfAtLeast(low) };
  }

  return { p: distribution.chanceOfAtLeast(observed), critical };
}

/** Tasks with the same trial counts and the same passes in all, which therefore shuffle alike. */
interface Kind {
  shuffles: { drop: number; chance: number }[];
  least: number;
  denominator: number;
  /** The drop of each such task. */
  observed: number[];
}

function kindsOf(pairs: readonly PairedPasses[], statistic: Statistic): Kind[] {
  const kinds = new Map<string, Kind>();
  for (const pair of pairs) {
    const key = `${pair.before.trials} ${pair.after.trials} ${pair.before.passed + pair.after.passed}`;
    let kind = kinds.get(key);
    if (!kind) {
      const shuffles = shufflesOf(pair, statistic);
      const least = shuffles.reduce((smallest, { drop }) => Math.min(smallest, drop), Number.POSITIVE_INFINITY);
      kind = { shuffles, least, denominator: shuffles.length > 1 ? statistic.denominator(pair) : 1, observed: [] };
      kinds.set(key, kind);
    }
    kind.observed.push(statistic.drop(pair));
  }
  return [...kinds.values()];
}

/** How many of a task's passes fall on the first side is hypergeometric. */
function shufflesOf({ before, after }: PairedPasses, statistic: Statistic): Kind['shuffles'] {
  const passes = before.passed + after.passed;
  const shuffles: Kind['shuffles'] = [];
  for (let passed = Math.max(0, passes - after.trials); passed <= Math.min(passes, before.trials); passed++) {
    shuffles.push({
      drop: statistic.drop({
        before: { passed, trials: before.trials },
        after: { passed: passes - passed, trials: after.trials },
      }),
      chance: jStat.hypgeom.pdf(passed, before.trials + after.trials, passes, before.trials),
    });
  }
  return shuffles;
}

/**
 * Steps per unit of drop: the fewest that make every drop a whole number. Where many unlike trial counts would need
 * too many, drops are rounded to a coarser grid. The observed ones are rounded alike, so the test stays exact.
 */
function gridFor(kinds: readonly Kind[]): number {
  let common = 1;
  for (const kind of kinds) {
    const denominator = Math.min(kind.denominator, FINEST_GRID);
    common = Math.min(FINEST_GRID, (common / greatestDivisor(common, denominator)) * denominator);
  }
  const values = termsOn(common, kinds).flatMap((term) => term.outcomes.map((outcome) => outcome.value));
  const exact = common / (values.reduce(greatestDivisor, 0) || 1);
  const { lowest, highest } = windowOf(termsOn(exact, kinds));
  return exact * Math.min(1, WIDEST_WINDOW / (highest - lowest));
}

function termsOn(grid: number, kinds: readonly Kind[]): Term[] {
  return kinds
    .map(({ shuffles, least, observed }) => {
      const outcomes = shuffles.map(({ drop, chance }) => ({ value: Math.round((drop - least) * grid), chance }));
      const span = outcomes.reduce((largest, { value }) => Math.max(largest, value), 0);
      return { copies: observed.length, span, outcomes };
    })
    .filter((term) => term.span > 0);
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}
