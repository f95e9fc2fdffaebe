import { z } from 'zod';
import { jsonObjectSchema } from './json.ts';

/** What a model was told of a tool that the suite may not describe. `parameters` is a JSON Schema. */
export const toolDefinitionSchema = z.object({
  name: z.string(),
  description: z.string().optional(),
  parameters: jsonObjectSchema.optional(),
});
export type ToolDefinition = z.infer<typeof toolDefinitionSchema>;
