import { ExactNumber, LONG_INTEGER, parseJson } from '../../core/schemas/exact-number.ts';

// A suite's tools get each integer beyond 2^53 as a bigint, on which arithmetic is exact or throws.

/** Lets tools, and the frames that carry their results and state, call `JSON.stringify` on a bigint. */
export function allowBigIntsInJson(): void {
  function toJSON(this: bigint): unknown {
    return new ExactNumber(String(this)).toJSON();
  }
  Object.defineProperty(BigInt.prototype, 'toJSON', { value: toJSON, writable: true, configurable: true });
}

/** Most documents have no long integer, and need no second walk. */
export function parseWithBigInts(json: string): unknown {
  return LONG_INTEGER.test(json) ? withBigInts(parseJson(json)) : JSON.parse(json);
}

export function withBigInts(value: unknown): unknown {
  const isBig = typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(String(value));
  if (isBig || value instanceof ExactNumber) return BigInt(String(value));
  return mapChildren(value, withBigInts);
}

/** Undoes the rounding of arguments that a schema such as `z.number()` would only check as numbers. */
export function restoreBigInts(checked: unknown, exact: unknown): unknown {
  if (typeof exact === 'bigint') return checked === Number(exact) ? exact : checked;
  if (typeof exact !== 'object' || exact === null) return checked;
  return mapChildren(checked, (child, key) => restoreBigInts(child, Reflect.get(exact, key)));
}

function mapChildren(value: unknown, map: (child: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) return value.map((child, index) => map(child, index));
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, map(child, key)]));
}
