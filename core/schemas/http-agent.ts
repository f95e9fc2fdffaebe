import { z } from 'zod';
import { type Json, jsonSchema } from './json.ts';

export const serveSchema = z.strictObject({
  command: z.string().min(1),
  port: z.int().min(1).max(65_535),
  /** How long the port may take to answer. */
  timeout_seconds: z.number().positive().optional(),
});
export type Serve = z.infer<typeof serveSchema>;

export const turnRequestSchema = z.strictObject({
  method: z.enum(['POST', 'PUT', 'PATCH', 'GET']).optional(),
  path: z.string().regex(/^\//, 'Write only the path, starting with a slash, such as /chat'),
  headers: z.record(z.string(), z.string()).optional(),
  body: jsonSchema.optional(),
  /** A path into the JSON reply, or into each event of a stream. */
  answer: z.string().min(1).optional(),
  /** In a stream, the kind of event that holds the answer. */
  event: z.string().min(1).optional(),
});
/** The HTTP request that gives an agent one user turn. */
export type TurnRequest = z.infer<typeof turnRequestSchema>;

export const PLACEHOLDERS = ['session', 'input', 'messages', 'ui_messages'] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];
export const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/g;

/** The names between double braces, anywhere in a value. */
export function placeholdersIn(value: Json | undefined): string[] {
  return [...JSON.stringify(value ?? null).matchAll(PLACEHOLDER)].map(([, name = '']) => name);
}

export function sendsConversation({ path, body = null }: TurnRequest): boolean {
  return placeholdersIn([path, body]).some((name) => name === 'messages' || name === 'ui_messages');
}

export function contentTypeOf({ headers = {} }: TurnRequest): string | undefined {
  return Object.entries(headers).find(([name]) => name.toLowerCase() === 'content-type')?.[1];
}
