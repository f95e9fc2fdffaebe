import { z } from 'zod';
import { isObject, type JsonObject, jsonObjectSchema } from './json.ts';

export const effectSchema = z.enum(['read', 'write', 'irreversible']);
export type Effect = z.infer<typeof effectSchema>;

export const toolSpecSchema = z.object({
  name: z.string().min(1),
  description: z.string(),
  effect: effectSchema,
  cost_usd: z.number().min(0).optional(),
  /** Its route, as written: a method and a URL. */
  http: z.string().optional(),
  /** The tools for whose approval a call of this one asks. */
  approves: z.array(z.string()).optional(),
  /** JSON Schema. */
  parameters: jsonObjectSchema,
  /** For an MCP tool of a task's service: that service's `serviceKeyOf`. */
  service: z.string().optional(),
});
export type ToolSpec = z.infer<typeof toolSpecSchema>;

export const BUILT_IN_TOOL_NAMES = ['Bash', 'Read', 'Write', 'Edit'] as const;
export const APPROVAL_TOOL_NAME = 'request_approval';

/** How a tool call's event stands until its result is seen. */
export const UNANSWERED = {
  result: null,
  outcome: 'unanswered',
  applied: false,
  approved: null,
  fault: null,
  cost_usd: 0,
} as const;

/** A tool's name as a model sees it: providers allow no dots. */
export function wireName(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}

export function isWorkspaceTool(name: string): boolean {
  return BUILT_IN_TOOL_NAMES.some((builtIn) => builtIn === name);
}

/** The arguments that a tool's schema lists, or null where it allows others or does not say. */
export function argumentNamesOf({ properties, additionalProperties }: JsonObject): string[] | null {
  return isObject(properties) && !additionalProperties ? Object.keys(properties) : null;
}
