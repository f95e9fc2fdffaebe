import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { pick, stringOf } from '../loose.ts';
import type { Timing } from '../trace-builder.ts';

/** A span without its wire form. A log record is a span that holds only an event. */
export interface Span extends Timing {
  traceId: string;
  id: string;
  parent?: string;
  name?: string;
  error?: string;
  /** Its format has no such kind of span, so it may be a call. */
  isOfUnknownKind?: boolean;
  attributes: JsonObject;
  events: { name: string; fields: JsonObject }[];
}

export function errorOf(status: JsonObject, attributes: JsonObject, events: Span['events']): string | undefined {
  const failed = /^2$|error/i.test(String(pick(status, 'code', 'status_code'))) || 'error.type' in attributes;
  if (!failed) return undefined;
  const thrown = events.find(({ name }) => name === 'exception')?.fields['exception.message'];
  const words = [pick(status, 'message', 'description'), thrown, attributes['error.type']];
  return words.map(stringOf).find(Boolean) ?? 'The span ended with an error';
}

/** Rebuilds the list that keys such as `PREFIX.0.message.role` spell out. */
export function unflattened(attributes: JsonObject, prefix: string): Json[] {
  const root: JsonObject = Object.create(null);
  for (const [key, value] of Object.entries(attributes)) {
    if (!key.startsWith(`${prefix}.`)) continue;
    const path = key.slice(prefix.length + 1).split('.');
    const last = path.pop() ?? '';
    let node = root;
    for (const name of path) {
      if (!isObject(node[name])) node[name] = Object.create(null);
      node = node[name] as JsonObject;
    }
    node[last] = value;
  }
  const list = withLists(root);
  return Array.isArray(list) ? list : [];
}

function withLists(value: Json): Json {
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, withLists(item)] as const);
  const isList = entries.length > 0 && entries.every(([key]) => /^\d+$/.test(key));
  return isList ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
