import type { Json, JsonObject } from '../../../schemas/json.ts';
import { asObject, asObjects, asText } from '../wire.ts';

/** The API takes each field in camelCase or snake_case, and Google's own clients mix the two. */
export function fieldsOf(value: unknown): JsonObject {
  const camelCase = (name: string): string =>
    name.replace(/_([a-z])/g, (_match, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(asObject(value)).map(([name, inner]) => [camelCase(name), inner]));
}

/** The API takes a single object in place of a list of one. */
export function listOf(value: unknown): JsonObject[] {
  return asObjects([value].flat()).map(fieldsOf);
}

/** Converts Google's OpenAPI dialect, which has types in capitals, `nullable`, and counts as strings. */
export function toJsonSchema(schema: unknown): JsonObject {
  const { nullable, propertyOrdering: _ordering, example: _example, ...fields } = fieldsOf(schema);
  const converted = Object.entries(fields).flatMap(([name, value]): [string, Json][] => {
    if (value === null) return [];
    if (name === 'type') {
      const type = asText(value).toLowerCase();
      return type === 'type_unspecified' ? [] : [[name, nullable ? [type, 'null'] : type]];
    }
    if (name === 'items') return [[name, toJsonSchema(value)]];
    if (name === 'anyOf') return [[name, asObjects(value).map(toJsonSchema)]];
    if (name === 'properties' || name === 'defs') {
      const schemas = Object.entries(asObject(value)).map(([key, inner]) => [key, toJsonSchema(inner)]);
      return [[name === 'defs' ? '$defs' : name, Object.fromEntries(schemas)]];
    }
    if (name === 'ref') return [['$ref', asText(value).replace('#/defs/', '#/$defs/')]];
    return [[name, /^(min|max)(Items|Length|Properties)$/.test(name) ? Number(value) : value]];
  });
  return Object.fromEntries(converted);
}
