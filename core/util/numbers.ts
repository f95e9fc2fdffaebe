/** Far above the error of binary fractions, and far below one trial in any run. */
const TOLERANCE = 1e-9;

/** `value > limit`, where 0.85 − 0.8 is not over 0.05. */
export function isOver(value: number, limit: number): boolean {
  return value > limit + TOLERANCE;
}

/** Drops the error of binary fractions, so that 0.42 prints as 0.42. */
export function tidy(value: number): number {
  // Adding 0 turns −0 into 0.
  return Math.round(value * 1e12) / 1e12 + 0;
}

export function sumOf<T>(items: readonly T[], numberOf: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += numberOf(item);
  return sum;
}

export function meanOf<T>(items: readonly T[], numberOf: (item: T) => number): number | null {
  return ratio(sumOf(items, numberOf), items.length);
}

/** Null where either part is unknown, or there is nothing to divide by. */
export function ratio(dividend: number | null, divisor: number | null): number | null {
  return dividend === null || !divisor ? null : tidy(dividend / divisor);
}
