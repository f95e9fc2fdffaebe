import { Fault } from '../../schemas/errors.ts';
import type { ToolCallEvent } from '../../schemas/trace.ts';
import type { ToolResult } from '../source.ts';

export const MAX_REPLY_MB = 16;

export interface HttpReply {
  status: number;
  headers: Record<string, string>;
  body: Buffer;
}

const STATUSES: Partial<Record<ToolCallEvent['outcome'], number>> = { ok: 200, unknown_tool: 404, recording_miss: 404 };

export function errorReply(status: number, message: string): HttpReply {
  return jsonReply(status, { error: message });
}

function jsonReply(status: number, value: unknown): HttpReply {
  return { status, headers: { 'content-type': 'application/json' }, body: Buffer.from(JSON.stringify(value)) };
}

/** A tool's result as its route gives it. */
export function httpReplyOf(tool: string, ran: ToolResult & Partial<Pick<ToolCallEvent, 'fault'>>): HttpReply {
  const { outcome, result, fault, reply = {} } = ran;
  if (fault) return errorReply(fault === 'error' ? 503 : 504, result);
  if (reply.recorded) return reply.recorded;
  const status = reply.status ?? STATUSES[outcome] ?? 400;
  const answer = reply.value === undefined ? errorReply(status, result) : jsonReply(status, reply.value);
  if (answer.body.length <= MAX_REPLY_MB * 2 ** 20) return answer;
  const message = `The suite's tool "${tool}" gave its route a reply of over ${MAX_REPLY_MB} MB. Have it return less.`;
  throw new Fault(message, { source: 'setup', remedy: 'give_up' });
}
