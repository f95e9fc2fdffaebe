import { ExactNumber } from '../../schemas/exact-number.ts';
import { isObject, type Json, type JsonObject, tryParseJson } from '../../schemas/json.ts';

/** Readers of others' JSON, which give nothing where a value is not of the wanted kind. */

export type Loose = Json | undefined;

export function objectOf(value: Loose): JsonObject {
  return isObject(value) ? value : {};
}

export function listOf(value: Loose): Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function stringOf(value: Loose): string | undefined {
  if (typeof value === 'number' || value instanceof ExactNumber) return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function numberOf(value: Loose): number | undefined {
  const isText = typeof value === 'string' && value.trim() !== '';
  const number = isText || value instanceof ExactNumber ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) && number >= 0 ? number : undefined;
}

/** The first of the keys that holds something. */
export function pick(object: JsonObject, ...keys: string[]): Loose {
  return keys.map((key) => object[key]).find((value) => value !== undefined && value !== null);
}

/** Telemetry often holds JSON as text. */
export function decoded(value: Loose): Loose {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (tryParseJson(value) ?? value) : value;
}

export function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Milliseconds since 1970, from ISO 8601 (UTC where it names no zone) or from seconds, ms, µs or ns. */
export function timeOf(value: Loose): number | undefined {
  let number = numberOf(value);
  if (number === undefined) {
    const text = typeof value === 'string' ? value.replace(/(:\d\d(\.\d+)?)$(?<![+-]\d\d:\d\d)/, '$1Z') : '';
    return Date.parse(text) || undefined;
  }
  if (number > 1e8 && number < 1e11) return number * 1000;
  while (number >= 1e14) number /= 1000;
  return number || undefined;
}
