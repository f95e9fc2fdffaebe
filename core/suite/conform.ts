import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '../schemas/json.ts';
import { type Document, type KeyPath, valueAt } from './document.ts';
import { explainIssue, explainUnknownKey } from './explain.ts';
import type { Problems } from './problems.ts';
import { resolveScalars, Scalar } from './scalars.ts';
import { testValueSchema } from './schemas.ts';

type Report = (path: KeyPath, message: string) => void;

/** Checks a document against a schema and reports every error. Returns undefined if a value is invalid. */
export function conform<T>(schema: z.ZodType<T>, document: Document, problems: Problems): T | undefined {
  const report: Report = (path, message) => problems.add(document.locate(path), message);
  const value = tidy(schema, document.value, [], report);
  const parsed = schema.safeParse(value);
  for (const issue of parsed.error?.issues ?? []) {
    for (const { path, message } of explainIssue(issue, value)) report(path, message);
  }
  return parsed.data;
}

/**
 * The same for a schema whose keys are all optional. It leaves out the keys at fault, so that later checks still
 * see the others. With `mayBePartial`, a value that only lacks a required part is left out without a report.
 */
export function conformKeys<Schema extends z.ZodObject>(
  schema: Schema,
  document: Document,
  problems: Problems,
  { mayBePartial = false } = {},
): z.infer<Schema> {
  const report: Report = (path, message) => problems.add(document.locate(path), message);
  const value = tidy(schema, document.value ?? {}, [], report);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const valid = isObject(value) ? { ...value } : {};
  for (const { path, message } of parsed.error.issues.flatMap((issue) => explainIssue(issue, value))) {
    if (!mayBePartial || valueAt(value, path) !== undefined) report(path, message);
    delete valid[String(path[0])];
  }
  return schema.parse(valid);
}

/**
 * Reads a value as people write it: a quoted number, "Easy", one name for a list of one, a key left empty. It
 * reports and drops unknown keys. Whatever else is wrong is left for the schema to refuse.
 */
function tidy(schema: z.core.$ZodType, value: Json | undefined, path: KeyPath, report: Report): Json | undefined {
  if (value === undefined || value === null) return value;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodLazy) {
    return tidy(schema.unwrap(), value, path, report);
  }
  if (schema instanceof z.ZodPipe) return tidy(schema.in, value, path, report);
  if (schema === testValueSchema) return resolveScalars(value, { keepWholeFloats: true });
  if (schema instanceof z.ZodUnion) {
    const option = optionFor(schema, value);
    return option ? tidy(option, value, path, report) : resolveScalars(value);
  }
  if (isObject(value)) {
    return schema instanceof z.ZodObject || schema instanceof z.ZodRecord
      ? tidyMap(schema, value, path, report)
      : resolveScalars(value);
  }
  if (schema instanceof z.ZodArray) {
    return [value].flat().map((item, index) => tidy(schema.element, item, [...path, index], report) ?? null);
  }
  return tidyScalar(schema, value);
}

function tidyMap(schema: z.ZodObject | z.ZodRecord, map: JsonObject, path: KeyPath, report: Report): JsonObject {
  const tidied: JsonObject = {};
  for (const [key, value] of Object.entries(map)) {
    if (key === '$schema' && path.length === 0) continue;
    const field = fieldOf(schema, key);
    if (key === '__proto__') report([...path, key], 'This name is reserved. Choose another.');
    else if (field) {
      const isLeftEmpty = value === null && z.safeParse(field, undefined).success && !z.safeParse(field, null).success;
      if (!isLeftEmpty) tidied[key] = tidy(field, value, [...path, key], report) ?? null;
    } else if (schema instanceof z.ZodObject) report([...path, key], explainUnknownKey(key, schema));
  }
  return tidied;
}

function fieldOf(schema: z.ZodObject | z.ZodRecord, key: string): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodRecord) return schema.valueType;
  if (Object.hasOwn(schema.shape, key)) return schema.shape[key];
  return schema.def.catchall instanceof z.ZodNever ? undefined : schema.def.catchall;
}

function tidyScalar(schema: z.core.$ZodType, value: Json): Json {
  // A number or a boolean that is no Scalar prints exactly as it was typed.
  if (schema instanceof z.ZodString && value !== null && (typeof value !== 'object' || value instanceof Scalar)) {
    return String(value);
  }
  if (typeof value !== 'string') return resolveScalars(value);
  const word = value.trim().toLowerCase();
  if (schema instanceof z.ZodNumber && /^-?\d*\.?\d+(e[-+]?\d+)?$/.test(word)) return Number(word);
  if (schema instanceof z.ZodBoolean && /^(true|yes|false|no)$/.test(word)) return word === 'true' || word === 'yes';
  const isChoice = schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral;
  return isChoice && schema.safeParse(word).success ? word : value;
}

/** The member of a union that the author meant: by its tag, or else by the keys that it shares with the value. */
function optionFor(union: z.ZodUnion, value: Json): z.core.$ZodType | undefined {
  if (Array.isArray(value)) return union.options.find((option) => option instanceof z.ZodArray);
  if (!isObject(value)) {
    const fitsAsItIs = union.safeParse(resolveScalars(value)).success;
    return fitsAsItIs
      ? undefined
      : union.options.find((option) => option instanceof z.ZodString || option instanceof z.ZodNumber);
  }
  const objects = union.options.filter((option) => option instanceof z.ZodObject);
  if (union instanceof z.ZodDiscriminatedUnion) {
    const tag = union.def.discriminator;
    return objects.find(({ shape }) => z.safeParse(shape[tag], tidyScalar(shape[tag], value[tag] ?? null)).success);
  }
  const sharedKeys = ({ shape }: z.ZodObject): number => Object.keys(value).filter((key) => key in shape).length;
  const [best] = objects.toSorted((a, b) => sharedKeys(b) - sharedKeys(a));
  return best ?? union.options.find((option) => option instanceof z.ZodRecord);
}
