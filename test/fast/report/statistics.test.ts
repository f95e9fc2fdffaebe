import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { COLLAPSES, COMPLETION, permutationTest, RELIABILITY, TOTAL_PASSES } from '../../../core/report/permutation.ts';
import { differenceInterval, passAllK, passAtK, rateInterval } from '../../../core/report/statistics.ts';
import { seededRandom, times } from '../../support/reports.ts';

const SEEDED = { seed: 7, numRuns: 150 };
const choose = (n, k) => (k === 0 ? 1 : k > n ? 0 : (choose(n - 1, k - 1) * n) / k);
const passes = (most) =>
  fc
    .integer({ min: 1, max: most })
    .chain((trials) => fc.record({ trials: fc.constant(trials), passed: fc.integer({ min: 0, max: trials }) }));
const pair = (before, ofBefore, after, ofAfter) => ({
  before: { passed: before, trials: ofBefore },
  after: { passed: after, trials: ofAfter },
});

test('pass@k and pass^k are the ratios of binomial coefficients', () => {
  fc.assert(
    fc.property(passes(40), fc.nat(), ({ passed, trials }, draw) => {
      const k = 1 + (draw % trials);
      expect(passAllK(passed, trials, k)).toBeCloseTo(choose(passed, k) / choose(trials, k), 12);
      expect(passAtK(passed, trials, k)).toBeCloseTo(1 - choose(trials - passed, k) / choose(trials, k), 12);
    }),
    SEEDED,
  );
});

describe('the permutation test', () => {
  /** Goes through every way of dealing each task's passes to the two sides. */
  function byEnumeration(pairs, statistic) {
    let sums = [{ drop: 0, chance: 1 }];
    for (const { before, after } of pairs) {
      const total = before.passed + after.passed;
      const deals = Array.from({ length: total + 1 }, (_, first) => ({
        first,
        ways: choose(before.trials, first) * choose(after.trials, total - first),
      })).filter(({ ways }) => ways > 0);
      sums = sums.flatMap((sum) =>
        deals.map(({ first, ways }) => ({
          drop: sum.drop + statistic.drop(pair(first, before.trials, total - first, after.trials)),
          chance: (sum.chance * ways) / choose(before.trials + after.trials, total),
        })),
      );
    }
    const observed = pairs.reduce((sum, each) => sum + statistic.drop(each), 0);
    return sums.reduce((p, { drop, chance }) => p + (drop > observed - 1e-9 ? chance : 0), 0);
  }

  test.each(Object.entries({ COMPLETION, RELIABILITY, TOTAL_PASSES, COLLAPSES }))('is exact for %s', (_, statistic) => {
    const pairs = fc.array(fc.record({ before: passes(6), after: passes(6) }), { maxLength: 5 });
    fc.assert(
      fc.property(pairs, (drawn) => {
        expect(permutationTest(drawn, statistic).p).toBeCloseTo(byEnumeration(drawn, statistic), 10);
      }),
      SEEDED,
    );
  });

  test('is the sign test where each side has one trial, also at 20,000 tasks', () => {
    const pairs = [...Array(10_120).fill(pair(1, 1, 0, 1)), ...Array(9_880).fill(pair(0, 1, 1, 1))];
    let [ways, tail] = [1n, 0n];
    for (let drops = 20_000n; drops >= 10_120n; drops--) {
      tail += ways;
      ways = (ways * drops) / (20_001n - drops);
    }
    expect(permutationTest(pairs, COMPLETION).p).toBeCloseTo(Number((tail * 10n ** 15n) >> 20_000n) / 1e15, 9);
  });

  test('stays close where trial counts are so unlike that drops are rounded', () => {
    const pairs = [pair(35, 37, 15, 17), pair(23, 23, 38, 41), pair(27, 29, 12, 13)];
    for (const statistic of [COMPLETION, RELIABILITY]) {
      expect(permutationTest(pairs, statistic).p).toBeCloseTo(byEnumeration(pairs, statistic), 2);
    }
  });

  test('copes with a task of 1,000 trials', () => {
    expect(permutationTest([pair(900, 1_000, 900, 1_000)], COMPLETION).p).toBeCloseTo(0.53, 2);
    expect(permutationTest([pair(900, 1_000, 400, 600)], COMPLETION).p).toBeLessThan(1e-9);
    expect(permutationTest([pair(1_000, 1_000, 597, 600)], RELIABILITY).p).toBeCloseTo(0.0526, 3);
  });
});

describe('the interval of a rate', () => {
  test('holds its own mean, within 0 and 1', () => {
    fc.assert(
      fc.property(fc.array(passes(5), { minLength: 1, maxLength: 60 }), (tasks) => {
        const rates = tasks.map(({ passed, trials }) => passed / trials);
        const mean = rates.reduce((sum, rate) => sum + rate) / rates.length;
        const [low, high] = rateInterval(rates);
        expect([0, low, mean, high, 1]).toEqual([0, low, mean, high, 1].sort((a, b) => a - b));
      }),
      SEEDED,
    );
  });

  test('covers every truth at least 93% of the time with 30 tasks that pass always or never', () => {
    const intervals = Array.from({ length: 31 }, (_, passing) =>
      rateInterval(Array.from({ length: 30 }, (_, task) => Number(task < passing))),
    );
    for (let truth = 0.002; truth < 1; truth += 0.002) {
      const chanceOf = (passing) => choose(30, passing) * truth ** passing * (1 - truth) ** (30 - passing);
      const covering = intervals.map(([low, high], passing) => (low <= truth && truth <= high ? chanceOf(passing) : 0));
      expect(covering.reduce((sum, chance) => sum + chance)).toBeGreaterThanOrEqual(0.93);
    }
  });

  test.each([0.01, 0.05, 0.5, 0.95, 0.99])('covers a truth of %f with 30 flaky tasks of 3 trials', (truth) => {
    const random = seededRandom(11);
    const rate = () => ((random() < truth) + (random() < truth) + (random() < truth)) / 3;
    const intervals = Array.from({ length: 400 }, () => rateInterval(Array.from({ length: 30 }, rate)));
    expect(intervals.filter(([low, high]) => low <= truth && truth <= high).length / 400).toBeGreaterThanOrEqual(0.93);
  });
});

test.each([
  ['4 tasks of 4 break', times(4, -1)],
  ['4 tasks of 10 break', [...times(4, -1), ...times(6, 0)]],
  ['10 tasks of 30 lose one trial in three', [...times(10, -1 / 3), ...times(20, 0)]],
])('the interval of a difference lies below 0 where %s', (_, differences) => {
  expect(differenceInterval(differences)[1]).toBeLessThan(0);
});
