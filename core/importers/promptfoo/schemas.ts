import { z } from 'zod';
import { UsageError } from '../../schemas/errors.ts';
import { jsonObjectSchema, jsonSchema } from '../../schemas/json.ts';

// The parts of promptfoo's config that passk reads. Other keys are kept, so that they can be named.

const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.infer<Item>[]> =>
  z.preprocess((value) => [value ?? []].flat(), z.array(item)).default([]);

export const assertionSchema = z.looseObject({
  type: z.string(),
  value: jsonSchema.optional(),
  threshold: z.number().optional(),
  weight: z.number().optional(),
  transform: z.string().optional(),
  config: jsonObjectSchema.optional(),
  assert: z.array(jsonSchema).optional(),
});
export type Assertion = z.infer<typeof assertionSchema>;

export const testOptionsSchema = z.looseObject({
  prefix: z.string().optional(),
  suffix: z.string().optional(),
  transform: z.string().optional(),
  provider: jsonSchema.optional(),
  disableDefaultAsserts: z.boolean().optional(),
  disableVarExpansion: z.boolean().optional(),
});

export const testSchema = z.looseObject({
  description: z.coerce.string().optional(),
  vars: jsonSchema.optional(),
  assert: listOf(assertionSchema),
  threshold: z.number().optional(),
  metadata: jsonObjectSchema.optional(),
  options: testOptionsSchema.optional(),
});
export type Test = z.infer<typeof testSchema>;

export const providerSchema = z.looseObject({
  id: z.string(),
  label: z.string().optional(),
  config: jsonObjectSchema.optional(),
});

export const configSchema = z.looseObject({
  description: z.string().optional(),
  prompts: listOf(jsonSchema),
  providers: listOf(jsonSchema),
  targets: listOf(jsonSchema),
  tests: listOf(jsonSchema),
  defaultTest: jsonSchema.optional(),
  scenarios: listOf(jsonSchema),
  evaluateOptions: z.looseObject({ repeat: z.int().positive().optional() }).optional(),
  assertionTemplates: jsonSchema.optional(),
  $schema: z.string().optional(),
});
export type Config = z.infer<typeof configSchema>;

export const scenarioSchema = z.looseObject({ config: listOf(jsonSchema), tests: listOf(jsonSchema) });

export function check<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  throw new UsageError(`${what} is not as promptfoo writes it:\n${z.prettifyError(error)}`);
}

export function otherKeys(value: object | undefined, schema: z.ZodObject): string[] {
  return Object.keys(value ?? {}).filter((key) => !Object.hasOwn(schema.shape, key));
}
