import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { matchesState, sameValue, stateDifferences } from '../../../core/graders/checks/match.ts';

describe('final state', () => {
  const item = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom(0, 1));
  const looseItem = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom(0, 1), { maxKeys: 1 });
  const fits = (expected, actual) => Object.entries(expected).every(([key, value]) => actual[key] === value);
  const someOrderFits = ([first, ...rest], actual) =>
    !first || actual.some((one, at) => fits(first, one) && someOrderFits(rest, actual.toSpliced(at, 1)));

  test('lists match exactly where some order of them does', () => {
    const property = fc.property(fc.array(fc.tuple(looseItem, item), { maxLength: 6 }), (pairs) => {
      const [expected, actual] = [pairs.map(([one]) => one), pairs.map(([, one]) => one)];
      const matches = someOrderFits(expected, actual);
      expect(matchesState(expected, actual)).toBe(matches);
      expect(stateDifferences({ list: expected }, { list: actual })).toHaveLength(matches ? 0 : 1);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test.for([
    [{ a: [{}, { x: 1 }] }, { a: [{ x: 1 }, { x: 2 }] }, true],
    [{ a: [], constructor: [] }, {}, true],
    [{ a: 0.3 }, { a: 0.1 + 0.2 }, true],
    [{ a: [] }, { a: [1] }, false],
    [{ a: [1] }, { a: [1, 1] }, false],
    [{ a: 49 }, { a: '49' }, false],
    [{ a: 2 ** 50 }, { a: 2 ** 50 + 1 }, false],
    [{ a: null }, {}, false],
  ])('%j against %j', ([expected, actual, matches]) => {
    expect(matchesState(expected, actual)).toBe(matches);
  });

  test("a function's result must match in order and in every key", () => {
    expect([sameValue([1, 2], [2, 1]), sameValue({ a: 1 }, { a: 1, b: 2 })]).toEqual([false, false]);
  });
});
