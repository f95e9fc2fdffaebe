import { z } from 'zod';
import { type JsonObject, jsonObjectSchema } from './json.ts';

export const APIS = ['openai-chat', 'openai-responses', 'anthropic-messages'] as const;
export type Api = (typeof APIS)[number];

/** Fields that one API wants back untouched on later turns, such as a thinking block's signature. */
const opaque = z.object({ api: z.enum(APIS), data: jsonObjectSchema }).optional();

export const replyPartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), opaque }),
  z.object({ type: z.literal('reasoning'), text: z.string(), opaque }),
  // `arguments` is the model's own text, which need not be valid JSON.
  z.object({ type: z.literal('tool_call'), id: z.string(), name: z.string(), arguments: z.string(), opaque }),
]);
export type ReplyPart = z.infer<typeof replyPartSchema>;
export type ToolCallPart = Extract<ReplyPart, { type: 'tool_call' }>;

export type ContentPart = { type: 'text'; text: string } | { type: 'image'; media_type: string; base64: string };
export type ToolResultPart = { type: 'tool_result'; id: string; content: ContentPart[]; is_error: boolean };

export type Message =
  { role: 'user'; parts: (ContentPart | ToolResultPart)[] } | { role: 'assistant'; parts: ReplyPart[] };

/** A request in no API's dialect. */
export interface ModelRequest {
  system?: string;
  messages: Message[];
  tools: { name: string; description: string; parameters: JsonObject }[];
  tool_choice?: 'auto' | 'none' | 'required' | { name: string };
  temperature?: number;
  seed?: number;
  max_output_tokens?: number;
  stop_sequences?: string[];
  /** A JSON Schema that the reply's text must follow. */
  output_schema?: JsonObject;
  parallel_tool_calls?: boolean;
}

export const modelReplySchema = z.object({
  parts: z.array(replyPartSchema),
  finish: z.enum(['stop', 'tool_calls', 'length', 'refusal']),
});
export type ModelReply = z.infer<typeof modelReplySchema>;

/** `input` includes cache reads and writes, and `output` includes reasoning, whatever the provider's habit. */
export const usageSchema = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number(),
  cache_write: z.number(),
  reasoning: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

export const NO_USAGE: Usage = { input: 0, output: 0, cache_read: 0, cache_write: 0, reasoning: 0 };

/** A reply and what it cost. Null is unknown, never zero. */
export const meteredReplySchema = z.object({
  reply: modelReplySchema,
  usage: usageSchema.nullable(),
  raw_usage: jsonObjectSchema.nullable(),
  cost_usd: z.number().nullable(),
});
export type MeteredReply = z.infer<typeof meteredReplySchema>;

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
