import { isObject, type Json, type JsonObject } from '../schemas/json.ts';
import { type Document, valueAt } from './document.ts';

/** Keys that say the same thing, or rule each other out. A task that gives one does not inherit the other. */
const RIVAL_KEYS = [
  ['input', 'task'],
  ['tools_available', 'metadata.tools_available'],
  ['constraints.max_seconds', 'metadata.time_limit_seconds'],
  ['constraints.max_cost_usd', 'metadata.cost_limit_usd'],
  ['sandbox.image', 'sandbox.dockerfile'],
  ['user.replies', 'user.model'],
  ['user.replies', 'user.instructions'],
  ['user.replies', 'user.max_turns'],
  ['user.replies', 'user.reasoning_effort'],
  ['user.replies', 'user.extra_body'],
].flatMap((pair) => [pair, pair.toReversed()].map((keys) => keys.map((key) => key.split('.'))));

const IMAGE_KEYS = ['image', 'dockerfile'];

/** A task over the suite's defaults: maps merge by key, and all else replaces. Each key keeps its own place. */
export function withDefaults(task: Document, defaults: Document): Document {
  if (!isObject(task.value) || !isObject(defaults.value)) return task;
  const inherited = inheritedBy(task.value, defaults.value);
  return {
    value: withoutDroppedServices(merge(inherited, task.value) as JsonObject, defaults.value),
    locate(path = []) {
      const isInherited = valueAt(task.value, path) === undefined && valueAt(inherited, path) !== undefined;
      return (isInherited ? defaults : task).locate(path);
    },
  };
}

function inheritedBy(task: JsonObject, defaults: JsonObject): JsonObject {
  let inherited = defaults;
  for (const [given = [], rival = []] of RIVAL_KEYS) {
    if (valueAt(task, given) !== undefined) inherited = without(inherited, rival);
  }
  for (const name of Object.keys(isObject(task.services) ? task.services : {})) {
    for (const [given = '', rival = ''] of [IMAGE_KEYS, IMAGE_KEYS.toReversed()]) {
      if (valueAt(task, ['services', name, given]) !== undefined)
        inherited = without(inherited, ['services', name, rival]);
    }
  }
  if (task.solution !== undefined) inherited = without(inherited, ['solution']);
  if (task.recording) inherited = without(inherited, ['expect', 'final_state']);
  const [ownType, defaultType] = [task, defaults].map((value) => valueAt(value, ['verification', 'type']));
  const isOtherType = ownType && defaultType && `${ownType}`.toLowerCase() !== `${defaultType}`.toLowerCase();
  return isOtherType ? without(inherited, ['verification']) : inherited;
}

/** `NAME: null` drops a service of the defaults. Any other empty service stays, to be reported. */
function withoutDroppedServices(merged: JsonObject, { services }: JsonObject): JsonObject {
  return Object.keys(isObject(services) ? services : {})
    .filter((name) => valueAt(merged, ['services', name]) === null)
    .reduce((kept, name) => without(kept, ['services', name]), merged);
}

function without(map: JsonObject, [key = '', ...rest]: string[]): JsonObject {
  const { [key]: value, ...others } = map;
  if (rest.length === 0) return others;
  return isObject(value) ? { ...others, [key]: without(value, rest) } : map;
}

function merge(base: Json | undefined, over: Json): Json {
  if (!isObject(base) || !isObject(over)) return over;
  const merged = Object.entries(over).map(([key, value]) => [key, merge(valueAt(base, [key]), value)]);
  return { ...base, ...Object.fromEntries(merged) };
}
