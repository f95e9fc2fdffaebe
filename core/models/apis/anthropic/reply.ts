import type { JsonObject } from '../../../schemas/json.ts';
import type { MeteredReply, ModelReply } from '../../../schemas/model.ts';
import type { BilledUsage } from '../../prices.ts';
import { type ApiError, asCount, asObject, asObjects, newId, unlessEmpty, type Written } from '../wire.ts';
import { readAssistantBlocks, writeAssistantBlocks } from './blocks.ts';

const STOP_REASONS = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens', refusal: 'refusal' };
const ERROR_TYPES: Record<number, string> = {
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
};
const US_ONLY_MARKUP = 1.1;

export function readReply({ content, stop_reason: reason }: JsonObject): ModelReply | undefined {
  if (!Array.isArray(content)) return undefined;
  const parts = readAssistantBlocks(content);
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return { parts, finish: 'length' };
  if (reason === 'refusal') return { parts, finish: 'refusal' };
  return { parts, finish: parts.some((part) => part.type === 'tool_call') ? 'tool_calls' : 'stop' };
}

/** The totals leave out passes such as compaction, which only `iterations` lists. */
export function readUsage(body: JsonObject): BilledUsage[] {
  const totals = asObject(body.usage);
  const passes = unlessEmpty(asObjects(totals.iterations)) ?? [totals];
  const billed = passes.flatMap((pass, index) => {
    const fresh = asCount(pass.input_tokens);
    const output = asCount(pass.output_tokens);
    if (fresh === undefined || output === undefined) return [];
    const cacheRead = asCount(pass.cache_read_input_tokens) ?? 0;
    const cacheWrite = asCount(pass.cache_creation_input_tokens) ?? 0;
    const countedOnce = index === passes.length - 1 ? totals : {};
    return {
      input: fresh + cacheRead + cacheWrite,
      output,
      cache_read: cacheRead,
      cache_write: cacheWrite,
      cache_write_1h: asCount(asObject(pass.cache_creation).ephemeral_1h_input_tokens),
      reasoning: asCount(asObject(countedOnce.output_tokens_details).thinking_tokens) ?? 0,
      web_searches: asCount(asObject(countedOnce.server_tool_use).web_search_requests),
      markup: totals.inference_geo === 'us' ? US_ONLY_MARKUP : undefined,
      unpriced: totals.speed === 'fast' || pass.type === 'advisor_message',
    };
  });
  return billed.length === passes.length ? billed : [];
}

export function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
  // Clients take it that usage is there. The trace keeps it as unknown.
  const { input = 0, output = 0, cache_read = 0, cache_write = 0 } = usage ?? {};
  return {
    id: newId('msg_'),
    type: 'message',
    role: 'assistant',
    model: request.model,
    content: writeAssistantBlocks(reply.parts),
    stop_reason: STOP_REASONS[reply.finish],
    stop_sequence: null,
    usage: {
      input_tokens: input - cache_read - cache_write,
      cache_read_input_tokens: cache_read,
      cache_creation_input_tokens: cache_write,
      output_tokens: output,
    },
  };
}

export function writeError({ status, message, code }: ApiError): Written {
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  // Claude Code compacts its conversation when it reads these words.
  return { type: 'error', error: { type, message: code ? `prompt is too long: ${message}` : message } };
}
