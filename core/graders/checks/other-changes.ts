import { canonicalJson, isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import { ownValue, pairUp, sameValue } from './match.ts';
import { isMatcher } from './matchers.ts';
import { show } from './verdict.ts';

/** Each place where the state changed and `expected` does not say that it should, in words. */
export function otherChanges(before: JsonObject, after: JsonObject, expected: JsonObject): string[] {
  // Tools often create a collection at their first write. What they then put in it is new, and must be expected.
  const created = Object.entries(after).flatMap(([key, value]) =>
    isObject(value) ? [[key, {}]] : Array.isArray(value) ? [[key, []]] : [],
  );
  return changesIn({ ...Object.fromEntries(created), ...before }, after, expected, '');
}

function changesIn(
  before: Json | undefined,
  after: Json | undefined,
  expected: Json | undefined,
  path: string,
): string[] {
  if (before === undefined ? after === undefined : sameValue(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after)) return changesInList(before, after, expected, path);
  if (isObject(before) && isObject(after) && !isMatcher(expected)) {
    return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
      const inner = isObject(expected) ? ownValue(expected, key) : undefined;
      return changesIn(ownValue(before, key), ownValue(after, key), inner, path ? `${path}.${key}` : key);
    });
  }
  // A new record that is expected may have further fields, such as an id or a time.
  if (expected !== undefined) return [];
  if (before === undefined) return Array.isArray(after) && after.length === 0 ? [] : [`${path}: added ${show(after)}`];
  return [after === undefined ? `${path}: removed` : `${path}: ${show(before)} became ${show(after)}`];
}

/** Order is no change, since lists match in any order. */
function changesInList(before: Json[], after: Json[], expected: Json | undefined, path: string): string[] {
  const contained = isObject(expected) ? expected.$contains : undefined;
  if (contained === undefined && isMatcher(expected)) return [];
  const items = Array.isArray(expected) ? expected : contained === undefined ? [] : [contained].flat();
  const { gone, fresh } = listDifference(before, after);
  // Changed items come first, so that an expectation which also fits an unchanged item is spent on a changed one.
  const order = [...fresh, ...[...after.keys()].filter((at) => !fresh.has(at))];
  const { takerOf } = pairUp(
    items,
    order.map((at) => after[at] ?? null),
  );

  const changes = [...fresh].flatMap((at, rank) => {
    const original = originalOf(after[at], at, before, gone);
    if (original !== undefined) gone.delete(original);
    const inner = items[takerOf.get(rank) ?? -1];
    if (original !== undefined) return changesIn(before[original], after[at], inner, `${path}[${at}]`);
    return inner === undefined ? [`${path}: added ${show(after[at])}`] : [];
  });
  // A whole list that is expected says which items remain.
  return Array.isArray(expected)
    ? changes
    : [...changes, ...[...gone].map((at) => `${path}: removed ${show(before[at])}`)];
}

/** The items of a fixture are shared by all trials and never change, so the text of each is made once. */
const texts = new WeakMap<object, string>();

function textOf(item: Json | undefined): string {
  if (typeof item !== 'object' || item === null) return canonicalJson(item);
  if (!texts.has(item)) texts.set(item, canonicalJson(item));
  return texts.get(item) as string;
}

/** The places of the items that only one of the lists has. */
function listDifference(before: Json[], after: Json[]): { gone: Set<number>; fresh: Set<number> } {
  // Most items stay where they were, and comparing two costs far less than making their texts.
  const stayed = before.map((item, at) => sameValue(item, after[at]));
  const movedIn = (list: Json[]): number[] => [...list.keys()].filter((at) => !stayed[at]);
  const places = new Map<string, number[]>();
  for (const at of movedIn(before).reverse()) {
    const key = textOf(before[at]);
    if (!places.has(key)) places.set(key, []);
    places.get(key)?.push(at);
  }
  const fresh = movedIn(after).filter((at) => places.get(textOf(after[at]))?.pop() === undefined);
  return { gone: new Set([...places.values()].flat()), fresh: new Set(fresh) };
}

/** The record that a changed one was before: the one that shares the most fields with it, if any does. */
function originalOf(item: Json | undefined, place: number, before: Json[], gone: Set<number>): number | undefined {
  if (!isObject(item)) return undefined;
  const shared = (at: number): number => {
    const candidate = before[at];
    if (!isObject(candidate)) return 0;
    return Object.entries(candidate).filter(([key, value]) => sameValue(value, ownValue(item, key))).length;
  };
  // A record that is edited in place needs no search, which keeps a change to every record linear.
  if (gone.has(place) && shared(place) * 2 >= Object.keys(item).length) return place;
  const [best] = [...gone].map((at) => ({ at, fields: shared(at) })).sort((a, b) => b.fields - a.fields);
  return best?.fields ? best.at : undefined;
}
