import { ExactNumber } from '../../schemas/exact-number.ts';
import { isObject, type Json } from '../../schemas/json.ts';
import { count } from '../../util/text.ts';
import { isMatcher, satisfies } from './matchers.ts';
import { show } from './verdict.ts';

/** Whole numbers must be equal; others may differ by rounding, as 0.1 + 0.2 does from 0.3. */
function sameScalar(expected: Json, actual: Json | undefined): boolean {
  if (expected instanceof ExactNumber || actual instanceof ExactNumber) {
    if (![expected, actual].every((value) => typeof value === 'number' || value instanceof ExactNumber)) return false;
    // An integer must be met to its last digit. A float is only as exact as a JavaScript number.
    const isInteger = /^-?\d+$/.test(String(expected));
    return isInteger ? String(expected) === String(actual) : sameScalar(Number(expected), Number(actual));
  }
  if (typeof expected !== 'number' || typeof actual !== 'number') return expected === actual;
  if (Number.isInteger(expected) && Number.isInteger(actual)) return expected === actual;
  const scale = Math.max(Math.abs(expected), Math.abs(actual));
  return Math.abs(expected - actual) <= (expected === 0 ? 1e-12 : 1e-12 * scale);
}

export function ownValue<T>(object: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Equal in every key, and in the order of every list. */
export function sameValue(expected: Json, actual: Json | undefined): boolean {
  return expected === actual || sameParts(expected, actual, sameValue);
}

/** As `sameValue`, with matchers. */
export function matchesExactly(expected: Json, actual: Json | undefined): boolean {
  return matchesLeaf(expected, actual) ?? sameParts(expected, actual, matchesExactly);
}

function sameParts(expected: Json, actual: Json | undefined, same: typeof sameValue): boolean {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return false;
    return expected.every((item, index) => same(item, actual[index]));
  }
  if (isObject(expected)) {
    if (!isObject(actual) || Object.keys(actual).some((key) => !Object.hasOwn(expected, key))) return false;
    return Object.entries(expected).every(([key, item]) => same(item, ownValue(actual, key)));
  }
  return sameScalar(expected, actual);
}

const INSIDE_MATCHERS = {
  matches: matchesState,
  // One item needs no pairing, which takes memory for every record of a large fixture.
  includes: (expected: readonly Json[], actual: readonly Json[]) =>
    expected.length === 1
      ? actual.some((item) => matchesState(expected[0] ?? null, item))
      : pairUp(expected, actual).missing.length === 0,
};

/** Undefined unless a matcher or a text is expected. Texts are equal however their accents are encoded. */
function matchesLeaf(expected: Json, actual: Json | undefined): boolean | undefined {
  if (isObject(expected) && isMatcher(expected)) return satisfies(expected, actual, INSIDE_MATCHERS);
  if (typeof expected !== 'string' || typeof actual !== 'string') return undefined;
  return expected === actual || expected.normalize() === actual.normalize();
}

/** Objects match as subsets, lists in any order at equal length, and an absent key as the empty list. */
export function matchesState(expected: Json, actual: Json | undefined): boolean {
  const matched = matchesLeaf(expected, actual);
  if (matched !== undefined) return matched;
  if (Array.isArray(expected)) {
    if (actual === undefined) return expected.length === 0;
    if (!Array.isArray(actual) || actual.length !== expected.length) return false;
    return pairUp(expected, actual).missing.length === 0;
  }
  if (isObject(expected)) {
    if (!isObject(actual)) return false;
    return Object.entries(expected).every(([key, item]) => matchesState(item, ownValue(actual, key)));
  }
  return sameScalar(expected, actual);
}

/** Each place where the state differs, in words. Empty exactly where it matches. */
export function stateDifferences(expected: Json, actual: Json | undefined, path = ''): string[] {
  if (matchesState(expected, actual)) return [];
  if (isObject(expected) && isObject(actual) && !isMatcher(expected)) {
    return Object.entries(expected).flatMap(([key, item]) =>
      stateDifferences(item, ownValue(actual, key), path ? `${path}.${key}` : key),
    );
  }
  const found = actual === undefined ? [] : actual;
  if (!Array.isArray(expected) || !Array.isArray(found)) {
    return [`${path}: expected ${show(expected)}, found ${show(actual)}`];
  }
  const { missing, extra } = pairUp(expected, found);
  const parts = [
    found.length !== expected.length && `expected ${count(expected.length, 'item')}, found ${found.length}`,
    missing.length > 0 && `missing ${show(missing)}`,
    extra.length > 0 && `unexpected ${show(extra)}`,
  ];
  return [`${path}: ${parts.filter(Boolean).join(', ')}`];
}

interface Pairing {
  missing: Json[];
  extra: Json[];
  /** By an actual item's index, the index of the expected item that it matches. */
  takerOf: ReadonlyMap<number, number>;
}

/** A maximum bipartite matching. First fit would not do: a loose expectation may take a stricter one's only item. */
export function pairUp(expected: readonly Json[], actual: readonly Json[]): Pairing {
  const takerOf = new Map<number, number>();
  const takenBy = new Map<number, number>();
  const free = new Set(actual.keys());
  const fits = (taker: number, item: number): boolean => matchesState(expected[taker] ?? null, actual[item]);

  /** Searches breadth first for a chain of swaps that ends at a free item, and makes them. */
  function place(newcomer: number): boolean {
    const wantedBy = new Map<number, number>();
    const takers = [newcomer];
    for (const taker of takers) {
      for (const end of free) {
        if (!fits(taker, end)) continue;
        free.delete(end);
        wantedBy.set(end, taker);
        shiftAlong(end, wantedBy);
        return true;
      }
      for (const [item, holder] of takerOf) {
        if (wantedBy.has(item) || !fits(taker, item)) continue;
        wantedBy.set(item, taker);
        takers.push(holder);
      }
    }
    return false;
  }

  function shiftAlong(item: number | undefined, wantedBy: Map<number, number>): void {
    while (item !== undefined) {
      const taker = wantedBy.get(item) as number;
      const released = takenBy.get(taker);
      takerOf.set(item, taker);
      takenBy.set(taker, item);
      item = released;
    }
  }

  const missing = expected.filter((_item, index) => !place(index));
  return { missing, takerOf, extra: actual.filter((_item, index) => free.has(index)) };
}
