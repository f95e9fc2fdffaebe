import { z } from 'zod';
import { sumOf } from '../util/numbers.ts';
import { type JsonObject, jsonObjectSchema } from './json.ts';

/** The APIs that the gateway serves to an agent. */
export const APIS = ['openai-chat', 'openai-responses', 'anthropic-messages', 'google-genai'] as const;
export type Api = (typeof APIS)[number];

/** Fields that one API wants back untouched on later turns, such as a thinking block's signature. */
const opaque = z.object({ api: z.string(), data: jsonObjectSchema }).optional();

const replyPartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), opaque }),
  // `inline` is set where the reasoning came between <think> tags in the next part. It holds that part's original text.
  z.object({ type: z.literal('reasoning'), text: z.string(), inline: z.string().optional(), opaque }),
  // `arguments` is the model's own text, which need not be valid JSON.
  z.object({ type: z.literal('tool_call'), id: z.string(), name: z.string(), arguments: z.string(), opaque }),
]);
export type ReplyPart = z.infer<typeof replyPartSchema>;
export type ToolCallPart = Extract<ReplyPart, { type: 'tool_call' }>;

export type ImagePart = { type: 'image'; media_type: string; base64: string };
export type DocumentPart = { type: 'document'; name: string; media_type: string; base64: string };
export type ContentPart = { type: 'text'; text: string } | ImagePart | DocumentPart;
export type ToolResultPart = { type: 'tool_result'; id: string; content: ContentPart[]; is_error: boolean };

export type Message =
  { role: 'user'; parts: (ContentPart | ToolResultPart)[] } | { role: 'assistant'; parts: ReplyPart[] };

const RESERVED_FIELDS = ['model', 'messages', 'input', 'stream'];

/** The settings that a version, the judge and a simulated user all take. */
export const requestSettingsSchema = z.object({
  reasoning_effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'default']).optional(),
  extra_body: jsonObjectSchema
    .refine(
      (body) => !RESERVED_FIELDS.some((field) => field in body),
      `Leave out the fields that passk sets itself: ${RESERVED_FIELDS.join(', ')}`,
    )
    .optional(),
});

/** What a suite configures for each request to a model. It replaces what the request itself says. */
export type ModelSettings = z.infer<typeof requestSettingsSchema> &
  Pick<ModelRequest, 'temperature' | 'seed' | 'max_output_tokens'>;

/** Picks the settings out of a version, a judge or a simulated user. */
export function settingsOf(configured: ModelSettings): ModelSettings {
  const { temperature, seed, max_output_tokens, reasoning_effort, extra_body } = configured;
  return { temperature, seed, max_output_tokens, reasoning_effort, extra_body };
}

/** A request in passk's neutral form, which every provider translates to its own API. */
export interface ModelRequest {
  system?: string;
  messages: Message[];
  tools: { name: string; description: string; parameters: JsonObject }[];
  tool_choice?: 'auto' | 'none' | 'required' | { name: string };
  temperature?: number;
  seed?: number;
  max_output_tokens?: number;
  reasoning_effort?: string;
  stop_sequences?: string[];
  /** A JSON Schema that the reply's text must follow. */
  output_schema?: JsonObject;
  parallel_tool_calls?: boolean;
}

const modelReplySchema = z.object({
  parts: z.array(replyPartSchema),
  finish: z.enum(['stop', 'tool_calls', 'length', 'refusal']),
});
export type ModelReply = z.infer<typeof modelReplySchema>;

/** `input` includes cache reads and writes, and `output` includes reasoning, whatever the provider's habit. */
const usageSchema = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number(),
  cache_write: z.number(),
  reasoning: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

export const NO_USAGE: Usage = { input: 0, output: 0, cache_read: 0, cache_write: 0, reasoning: 0 };

export function sumUsages(usages: readonly Usage[]): Usage {
  const sum = { ...NO_USAGE };
  for (const kind of Object.keys(sum) as (keyof Usage)[]) sum[kind] = sumOf(usages, (usage) => usage[kind]);
  return sum;
}

/** A reply and what it cost. Null is unknown, never zero. */
export const meteredReplySchema = z.object({
  reply: modelReplySchema,
  usage: usageSchema.nullable(),
  raw_usage: jsonObjectSchema.nullable(),
  cost_usd: z.number().nullable(),
  /** Set where the provider reported no usage. Limits and budgets use it; reported tokens and costs never do. */
  estimate: z.object({ tokens: z.number(), cost_usd: z.number().nullable() }).optional(),
  /** The provider's own name for the model that answered, which may be a dated snapshot. */
  answered_by: z.string().optional(),
  /** A sentence for each change that passk made to the request because the model refuses it. */
  adaptations: z.array(z.string()).optional(),
});
export type MeteredReply = z.infer<typeof meteredReplySchema>;

/** What a call counts toward limits and budgets: the provider's figures, or else the estimate. */
export function chargeOf({ usage, cost_usd, estimate }: Pick<MeteredReply, 'usage' | 'cost_usd' | 'estimate'>): {
  tokens: number;
  usd: number;
} {
  return {
    tokens: usage ? usage.input + usage.output : (estimate?.tokens ?? 0),
    usd: cost_usd ?? estimate?.cost_usd ?? 0,
  };
}

export function reasoningOf(parts: readonly ReplyPart[]): string {
  return parts.flatMap((part) => (part.type === 'reasoning' && part.text ? [part.text] : [])).join('\n');
}

export function textOf(parts: readonly (ReplyPart | ContentPart | ToolResultPart)[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
}

export function toolCallsOf(reply: ModelReply): ToolCallPart[] {
  return reply.parts.filter((part) => part.type === 'tool_call');
}

export function userMessage(text: string): Message {
  return { role: 'user', parts: [{ type: 'text', text }] };
}
