// This file imports only types, because the process that runs a suite's tools loads it too.
// JSON Patch (RFC 6902) does not serve here: it loses the order of keys, and has no short form for a run of items.

import type { Json } from './json.ts';

/** How to make a value from an earlier one. It gives either the new `value`, or the `parts` of a list or a map. */
export interface Patch {
  value?: unknown;
  parts?: Part[];
}

/** Entries of the earlier value that are kept as they are, by their position. */
type Kept = [start: number, count: number];
/** One entry, with its `key` in a map. `parts` apply to the earlier entry at position `from`. */
type Changed = Patch & { key?: string; from?: number };
type Part = Kept | Changed;

type Entries = Record<string, unknown>;

/** A list with more changed items than this may have been sorted or filtered, so its items are looked up by their text. */
const CHANGES_BEFORE_LOOKUP = 16;
const ITEMS_PER_RUN = 128;

/** Stands in for an earlier value, of which `diff` then parses no more than it must. The text has no blanks around it. */
export class Unparsed {
  readonly json: string;
  readonly parse: (json: string) => unknown;

  constructor(json: string, parse: (json: string) => unknown) {
    this.json = json;
    this.parse = parse;
  }
}

/**
 * `before` must be JSON. `after` is anything that `JSON.stringify` takes, and the patch may hold parts of it. Once the
 * patch has been through JSON, applying it gives what `after` would be after the same trip.
 */
export function diff(before: unknown, after: unknown): Patch {
  if (before instanceof Unparsed) {
    const areLists = before.json.startsWith('[') && isList(after);
    return areLists ? { parts: unparsedListParts(before, after) } : diff(before.parse(before.json), after);
  }
  const parts =
    Array.isArray(before) && isList(after)
      ? listParts(before, after)
      : isMap(before) && isMap(after)
        ? mapParts(before, after)
        : [];
  return parts.some((part) => Array.isArray(part) || part.parts) ? { parts } : { value: after };
}

/** The result shares its unchanged parts with `before`. Throws where the patch was not made from `before`. */
export function applyPatch(before: Json | undefined, { value, parts }: Patch): Json | undefined {
  if (!parts) return value as Json | undefined;
  if (!Array.isArray(before) && !isMap(before)) throw new RangeError('A patch changes a part of a plain value');
  const keys = Array.isArray(before) ? undefined : Object.keys(before);
  const earlier = (Array.isArray(before) ? before : Object.values(before)) as Json[];
  const at = (position: number): Json => {
    if (!(position in earlier)) throw new RangeError('A patch names an entry that is not there');
    return earlier[position] as Json;
  };
  const items: Json[] = [];
  const entries: [string, Json][] = [];
  // As in JSON, a map drops what has no value, and a list has null in its place.
  const add = (key: string | undefined, item: Json | undefined): void => {
    if (!keys) items.push(item ?? null);
    else if (item !== undefined) entries.push([String(key), item]);
  };
  for (const part of parts) {
    if (!Array.isArray(part)) add(part.key, applyPatch(part.from === undefined ? undefined : at(part.from), part));
    else for (let position = part[0]; position < part[0] + part[1]; position++) add(keys?.[position], at(position));
  }
  return keys ? Object.fromEntries(entries) : items;
}

/** Finds the unchanged items at both ends by their text, which is several times faster than parsing and walking them. */
function unparsedListParts({ json, parse }: Unparsed, after: unknown[]): Part[] {
  const textOf = (from: number, to: number): string => JSON.stringify(after.slice(from, to)).slice(1, -1);
  // What is left between the ends: the characters from `start` to `end`, and the items from `first` to `last`.
  let [start, end, first, last] = [1, json.length - 1, 0, after.length];
  while (first < last) {
    const to = Math.min(first + ITEMS_PER_RUN, last);
    const text = textOf(first, to);
    const stop = start + text.length;
    if (json.slice(start, stop) !== text || !(stop === end || (stop < end && json[stop] === ','))) break;
    [start, first] = [Math.min(stop + 1, end), to];
  }
  while (first < last) {
    const from = Math.max(last - ITEMS_PER_RUN, first);
    const text = textOf(from, last);
    const at = end - text.length;
    if (!(at === start || (at > start && json[at - 1] === ',')) || json.slice(at, end) !== text) break;
    [end, last] = [Math.max(at - 1, start), from];
  }
  const middle = parse(`[${json.slice(start, end)}]`) as unknown[];
  const parts = listParts(middle, after.slice(first, last)).map((part): Part => {
    if (Array.isArray(part)) return [first + part[0], part[1]];
    return part.from === undefined ? part : { ...part, from: first + part.from };
  });
  return [[0, first], ...parts, [first + middle.length, after.length - last]];
}

function listParts(before: unknown[], after: unknown[]): Part[] {
  const parts: Part[] = [];
  let positions: Map<string, number> | undefined;
  let next = 0;
  let changes = 0;
  const find = (item: unknown): number | undefined => {
    // The neighbours are where the list goes on after one removal or one insertion.
    if (isSame(before[next], item)) return next;
    if (isSame(before[next + 1], item)) return next + 1;
    if (isSame(before[next - 1], item)) return next - 1;
    if (changes < CHANGES_BEFORE_LOOKUP) return undefined;
    positions ??= new Map(before.map((earlier, position) => [JSON.stringify(earlier), position]));
    return positions.get(JSON.stringify(item));
  };
  for (const item of after) {
    const found = find(item);
    if (found === undefined) {
      changes++;
      parts.push(changed(before[next], next, item));
    } else {
      keep(parts, found);
    }
    next = (found ?? next) + 1;
  }
  return parts;
}

function mapParts(before: Entries, after: Entries): Part[] {
  const parts: Part[] = [];
  const keys = Object.keys(before);
  let positions: Map<string, number> | undefined;
  let next = 0;
  for (const key of Object.keys(after)) {
    if (!Object.hasOwn(before, key)) {
      parts.push({ key, value: after[key] });
      continue;
    }
    if (keys[next] !== key) {
      positions ??= new Map(keys.map((earlier, position) => [earlier, position]));
      next = positions.get(key) as number;
    }
    if (isSame(before[key], after[key])) keep(parts, next);
    else parts.push({ key, ...changed(before[key], next, after[key]) });
    next++;
  }
  return parts;
}

function changed(before: unknown, from: number, after: unknown): Changed {
  const patch = diff(before, after);
  return patch.parts ? { from, ...patch } : patch;
}

function keep(parts: Part[], position: number): void {
  const last = parts.at(-1);
  if (Array.isArray(last) && last[0] + last[1] === position) last[1]++;
  else parts.push([position, 1]);
}

/** True only where both are sure to give the same JSON text. It may visit every value of a fixture. */
function isSame(before: unknown, after: unknown): boolean {
  if (before === after) return before !== undefined;
  if (Array.isArray(before)) {
    if (!isList(after) || before.length !== after.length) return false;
    for (let at = 0; at < before.length; at++) if (!isSame(before[at], after[at])) return false;
    return true;
  }
  if (!isMap(before) || !isMap(after)) return false;
  const keys = Object.keys(before);
  let count = 0;
  for (const key in after) if (keys[count++] !== key || !isSame(before[key], after[key])) return false;
  return count === keys.length;
}

function isList(value: unknown): value is unknown[] {
  return Array.isArray(value) && !('toJSON' in value);
}

function isMap(value: unknown): value is Entries {
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype) return false;
  return typeof (value as Entries).toJSON !== 'function';
}
