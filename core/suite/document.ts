import { isObject, type Json } from '../schemas/json.ts';
import type { Place } from './problems.ts';

export type KeyPath = readonly PropertyKey[];

/** A value from a user's file that can say where each of its parts was written. */
export interface Document {
  value: Json | undefined;
  locate(path?: KeyPath): Place;
}

export function valueAt(value: Json | undefined, path: KeyPath): Json | undefined {
  return path.reduce<Json | undefined>((parent, key) => {
    if (Array.isArray(parent)) return parent[Number(key)];
    return isObject(parent) && Object.hasOwn(parent, key) ? parent[String(key)] : undefined;
  }, value);
}

export function partOf(document: Document, ...prefix: KeyPath): Document {
  return { value: valueAt(document.value, prefix), locate: (path = []) => document.locate([...prefix, ...path]) };
}

/** The items of a list, or else the document itself. */
export function itemsOf(document: Document): Document[] {
  return Array.isArray(document.value) ? document.value.map((_, index) => partOf(document, index)) : [document];
}

export function keyName(path: KeyPath): string | undefined {
  const name = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return name.replace(/^\./, '') || undefined;
}
