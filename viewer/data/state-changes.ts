import { parseJson } from '../../core/schemas/exact-number.ts';
import type { ReadBlob } from '../../core/schemas/files.ts';
import { isObject, type Json, type JsonObject } from '../../core/schemas/json.ts';
import type { Task } from '../../core/schemas/task.ts';
import { clip, printable } from '../../core/util/text.ts';
import type { Evidence, StateChange } from '../api.ts';

const MAX_CHANGES = 200;
const LONGEST_VALUE = 4_000;

interface Difference {
  path: string;
  before: Json | undefined;
  after: Json | undefined;
}

/** What the trial did to the task's fixtures. */
export async function stateChanges(
  task: Task,
  final: JsonObject,
  readBlob: ReadBlob,
  ofServices: JsonObject = {},
): Promise<Evidence['state']> {
  const fixtures = await Promise.all(
    Object.entries(task.fixtures).map(async ([name, hash]) => [name, parseJson(String(await readBlob(hash)))]),
  );
  const found = [...differences('', { ...Object.fromEntries(fixtures), ...ofServices }, final)];
  return { changes: found.slice(0, MAX_CHANGES).map(asText), total: found.length };
}

export function* differences(path: string, before: Json | undefined, after: Json | undefined): Generator<Difference> {
  if (isObject(before) && isObject(after)) {
    const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    for (const key of new Set([...old.keys(), ...now.keys()])) {
      yield* differences(path === '' ? key : `${path}.${key}`, old.get(key), now.get(key));
    }
  } else if (Array.isArray(after) && (Array.isArray(before) || (before === undefined && after.length > 0))) {
    yield* listDifferences(path, before ?? [], after);
  } else if (before !== after) {
    yield { path, before, after };
  }
}

/** An unchanged end is set aside, so that an item taken from the middle is one change and not many. */
function* listDifferences(path: string, before: Json[], after: Json[]): Generator<Difference> {
  const shorter = Math.min(before.length, after.length);
  const same = (fromEnd: number): boolean =>
    differences('', before.at(-fromEnd), after.at(-fromEnd)).next().done === true;
  let end = 0;
  while (before.length !== after.length && end < shorter && same(end + 1)) end++;
  const [old, now] = [before.slice(0, before.length - end), after.slice(0, after.length - end)];
  for (let index = 0; index < Math.max(old.length, now.length); index++) {
    yield* differences(`${path}[${index}]`, old[index], now[index]);
  }
}

function asText({ path, before, after }: Difference): StateChange {
  const text = (value: Json | undefined): string | null =>
    value === undefined ? null : printable(clip(JSON.stringify(value), LONGEST_VALUE));
  return { path: printable(path), before: text(before), after: text(after) };
}
