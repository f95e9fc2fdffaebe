import { distance } from 'fastest-levenshtein';
import { ExactNumber } from '../../schemas/exact-number.ts';
import { isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import { patternProblem, testPattern } from './pattern.ts';
import { normalize } from './text.ts';

/** How the values inside a matcher are compared. */
interface Comparison {
  matches(expected: Json, actual: Json | undefined): boolean;
  /** Whether each expected item matches an item of its own. */
  includes(expected: readonly Json[], actual: readonly Json[]): boolean;
}

interface Matcher {
  /** What its operand must be, in words, and as a test. */
  takes: [string, (operand: Json) => boolean];
  test(operand: Json, actual: Json | undefined, context: Comparison & { siblings: JsonObject }): boolean;
}

const isNumber = (value: Json | undefined): boolean => typeof value === 'number' || value instanceof ExactNumber;
const ORDERED: Matcher['takes'] = ['a number, or text such as a date', (it) => isNumber(it) || typeof it === 'string'];

const MATCHERS: Record<string, Matcher> = {
  $gte: { takes: ORDERED, test: (bound, actual) => compare(actual, bound) >= 0 },
  $lte: { takes: ORDERED, test: (bound, actual) => compare(actual, bound) <= 0 },
  $near: {
    takes: ['a number', isNumber],
    test: (value, actual, { siblings }) =>
      isNumber(actual) && isNear(Number(actual), Number(value), Number(siblings.$within)),
  },
  $within: { takes: ['a number of 0 or more', (it) => isNumber(it) && Number(it) >= 0], test: () => true },
  $regex: {
    takes: ['a pattern', (it) => typeof it === 'string'],
    test: (pattern, actual) => typeof actual === 'string' && testPattern(String(pattern), actual),
  },
  $contains: {
    takes: ['a value, or a list of values', (it) => it !== '' && !(Array.isArray(it) && it.length === 0)],
    test(operand, actual, { includes }) {
      const parts = [operand].flat();
      if (Array.isArray(actual)) return includes(parts, actual);
      return (
        typeof actual === 'string' &&
        parts.every((part) => !isObject(part) && normalize(actual).includes(normalize(String(part))))
      );
    },
  },
  $in: {
    takes: ['a list of values', (it) => Array.isArray(it) && it.length > 0],
    test: (options, actual, { matches }) => [options].flat().some((option) => matches(option, actual)),
  },
  $absent: {
    takes: ['true or false', (it) => typeof it === 'boolean'],
    test: (absent, actual) => (actual === undefined) === absent,
  },
};

const NAMES = Object.keys(MATCHERS);
/** Operators of other query languages. Any other key that starts with $, such as $ref, is data. */
const FOREIGN = /^\$(eq|ne|gt|lt|min|max|nin|not|and|or|all|any|exists|size|length|matches|like|includes|elemMatch)$/;

/** Whether an expected value is a matcher, such as `{ $gte: 40 }`, and not data. */
export function isMatcher(expected: Json | undefined): boolean {
  return isObject(expected) && Object.keys(expected).some((key) => NAMES.includes(key));
}

export function satisfies(matcher: JsonObject, actual: Json | undefined, comparison: Comparison): boolean {
  const context = { ...comparison, siblings: matcher };
  return Object.entries(matcher).every(
    ([name, operand]) => NAMES.includes(name) && MATCHERS[name]?.test(operand, actual, context),
  );
}

/** The slack keeps 1.1 within 0.1 of 1, which binary fractions would not. */
export function isNear(actual: number, value: number, within: number): boolean {
  const slack =
    within === 0 && Number.isInteger(value) && Number.isInteger(actual) ? 0 : 4 * Number.EPSILON * Math.abs(actual);
  return Math.abs(actual - value) <= within + slack + within * 1e-12;
}

/** Negative where `a` is the smaller, and NaN where the two are not of one kind. */
function compare(a: Json | undefined, b: Json): number {
  if (typeof a === 'string' && typeof b === 'string') return a === b ? 0 : a < b ? -1 : 1;
  if (!isNumber(a) || !isNumber(b)) return Number.NaN;
  if ([a, b].every((it) => /^-?\d+$/.test(String(it)))) return Number(BigInt(String(a)) - BigInt(String(b)));
  return isNear(Number(a), Number(b), 0) ? 0 : Number(a) - Number(b);
}

type Problem = [path: (string | number)[], message: string];

/** Each matcher in an expected value that is misspelt or malformed, with the fix. */
export function* matcherProblems(expected: Json | undefined, path: Problem[0]): Generator<Problem> {
  if (Array.isArray(expected)) for (const [at, item] of expected.entries()) yield* matcherProblems(item, [...path, at]);
  if (!isObject(expected)) return;
  for (const [key, operand] of Object.entries(expected)) {
    const problem = problemOf(key, operand, expected);
    if (problem) yield [[...path, key], problem];
    else yield* matcherProblems(operand, [...path, key]);
  }
}

function problemOf(key: string, operand: Json, siblings: JsonObject): string | undefined {
  const [what, fits] = NAMES.includes(key) ? (MATCHERS[key]?.takes ?? []) : [];
  if (!fits) {
    const isMisspelt =
      key !== '$id' &&
      key.startsWith('$') &&
      NAMES.some((name) => distance(name, key.toLowerCase()) <= (name.length > 6 ? 2 : 1));
    if (isMisspelt || FOREIGN.test(key)) return `There is no such matcher. Use one of: ${NAMES.join(', ')}.`;
    return isMatcher(siblings)
      ? 'A key cannot stand beside a matcher. Put the matcher under the key that it is for.'
      : undefined;
  }
  if (!fits(operand)) return `Must be ${what}.`;
  if (key === '$near' && siblings.$within === undefined) return 'Add $within, the largest difference that passes.';
  if (key === '$within' && siblings.$near === undefined) return 'Add $near, the value to be close to.';
  return key === '$regex' ? patternProblem(String(operand)) : undefined;
}
