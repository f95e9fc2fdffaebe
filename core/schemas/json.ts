import { z } from 'zod';
import { ExactNumber, parseJson } from './exact-number.ts';

export type Json = string | number | ExactNumber | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

const MAX_AGENT_DEPTH = 500;

/** For values that came out of JSON.parse, and so need no second walk. */
export const jsonSchema: z.ZodType<Json> = z.custom<Json>((value) => value !== undefined, 'Required');
export const jsonObjectSchema: z.ZodType<JsonObject> = z.custom<JsonObject>(isObject, 'Expected an object');

/** Whether the value is a map of keys. An object with `toJSON`, such as an ExactNumber, stands for a scalar. */
export function isObject(value: unknown): value is JsonObject {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  return typeof (value as { toJSON?: unknown }).toJSON !== 'function';
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    if (!isObject(item) || this[key] instanceof ExactNumber) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** Undefined where the text is not JSON. No integer is rounded. */
export function tryParseJson(text: string, options?: { keepWholeFloats: boolean }): Json | undefined {
  try {
    return parseJson(text, options);
  } catch {
    return undefined;
  }
}

/** As `tryParseJson`, for what an agent wrote: a value so deep that it would overflow the stack counts as no JSON. */
export function tryParseShallowJson(text: string): Json | undefined {
  const fits = (value: Json | undefined, depth: number): boolean =>
    typeof value !== 'object' || !value || (depth > 0 && Object.values(value).every((item) => fits(item, depth - 1)));
  const value = tryParseJson(text);
  return fits(value, MAX_AGENT_DEPTH) ? value : undefined;
}

/** The object as it is read back once it has been stored as JSON. */
export function withoutUndefined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

/** Text as it is, and any other value as JSON. */
export function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
