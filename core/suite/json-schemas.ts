import { z } from 'zod';
import type { JsonObject } from '../schemas/json.ts';
import { configSchema, writtenTaskSchema } from './schemas.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const PLACEHOLDER = String.raw`\{\{`;

/** JSON Schemas for editors, by file name. The build writes them to dist/schemas. */
export function editorSchemas(): Record<string, JsonObject> {
  const $schema = z.string().optional();
  const each = z.string().describe('A .csv, .tsv, .jsonl or .json table. The task is filled in once for each row.');
  const task = writtenTaskSchema.extend({ $schema, each: each.optional() });
  const config = configSchema.extend({ $schema, defaults: writtenTaskSchema.omit({ task_id: true }).optional() });
  return {
    'config.schema.json': toEditorSchema(config, "A passk suite's config"),
    'task.schema.json': toEditorSchema(z.array(task), 'A passk task, or a list of them'),
  };
}

function toEditorSchema(schema: z.ZodType, title: string): JsonObject {
  const generated = z.toJSONSchema(schema, { target: 'draft-7', io: 'input', unrepresentable: 'any' });
  const { $schema, ...root } = generated;
  return { $schema, title, ...allowSpellings(root) } as JsonObject;
}

/** An editor must not flag what `conform` accepts, nor a missing key that `defaults` may supply. */
function allowSpellings(strict: JsonSchema): JsonSchema {
  const { required: _required, oneOf, anyOf = oneOf, ...schema } = strict;
  const convert = (inner: unknown): JsonSchema => allowSpellings(inner as JsonSchema);
  const { type, properties, additionalProperties, items, description } = schema;
  if (anyOf) return { ...schema, anyOf: anyOf.map(convert) };
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (choices) {
    const anyCase = choices.map((choice) => `${choice}`.replace(/[a-z]/g, (c) => `[${c}${c.toUpperCase()}]`));
    return { description, anyOf: [{ enum: choices }, orText({}, anyCase.join('|'), [])] };
  }
  if (type === 'string') return { ...schema, ...orText({}, schema.pattern, ['number', 'boolean']) };
  if (type === 'number' || type === 'integer') return orText(schema, String.raw`-?\d*\.?\d+`, [type]);
  if (type === 'boolean') return orText(schema, '[TtFfYyNn][A-Za-z]+', [type]);
  if (type === 'array') {
    const item = convert(items ?? {});
    return { description, anyOf: [{ ...schema, items: item }, item] };
  }
  if (type !== 'object') return schema;
  const fields = Object.entries(properties ?? {}).map(([key, field]) => [key, convert(field)]);
  const others = typeof additionalProperties === 'object' ? convert(additionalProperties) : additionalProperties;
  const map = { ...schema, properties: Object.fromEntries(fields), additionalProperties: others };
  return orText(map, '(?!)', [type]);
}

/** Also allows an empty value, a template's placeholder, and text that matches the pattern. */
function orText(schema: JsonSchema, pattern: string | undefined, types: string[]): JsonSchema {
  const own = pattern?.startsWith('^') ? pattern : `^(${pattern})$`;
  // zod drops a pattern's flags, so one with letters in it may be stricter here than in the loader.
  const isPortable = pattern !== undefined && !/\\p|a-z\]/.test(pattern.replace('A-Za-z]', ''));
  const type = [...types, 'string', 'null'] as unknown as JsonSchema['type'];
  return { ...schema, type, pattern: isPortable ? `${own}|${PLACEHOLDER}` : undefined };
}
