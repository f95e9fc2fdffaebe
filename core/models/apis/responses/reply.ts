import type { JsonObject } from '../../../schemas/json.ts';
import type { MeteredReply, ModelReply } from '../../../schemas/model.ts';
import type { BilledUsage } from '../../prices.ts';
import { asCount, asObject, asObjects, asText, newId, unixTime, type Written } from '../wire.ts';
import { readOutputItem, writeOutputItems } from './items.ts';

export { writeOpenAiError as writeError } from '../wire.ts';

const INCOMPLETE_REASONS: Partial<Record<ModelReply['finish'], string>> = {
  length: 'max_output_tokens',
  refusal: 'content_filter',
};

export function readReply(body: JsonObject): ModelReply | undefined {
  if (!Array.isArray(body.output) || body.status === 'failed') return undefined;
  const parts = asObjects(body.output).map(readOutputItem);
  if (body.status === 'incomplete') {
    return { parts, finish: asObject(body.incomplete_details).reason === 'content_filter' ? 'refusal' : 'length' };
  }
  return { parts, finish: parts.some((part) => part.type === 'tool_call') ? 'tool_calls' : 'stop' };
}

export function readUsage(body: JsonObject): BilledUsage[] {
  const usage = asObject(body.usage);
  const input = asCount(usage.input_tokens);
  const output = asCount(usage.output_tokens);
  if (input === undefined || output === undefined) return [];
  const inputDetails = asObject(usage.input_tokens_details);
  return [
    {
      input,
      output,
      cache_read: asCount(inputDetails.cached_tokens) ?? 0,
      cache_write: asCount(inputDetails.cache_write_tokens) ?? 0,
      reasoning: asCount(asObject(usage.output_tokens_details).reasoning_tokens) ?? 0,
      service_tier: asText(body.service_tier),
    },
  ];
}

export function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
  const reason = INCOMPLETE_REASONS[reply.finish];
  return {
    id: newId('resp_'),
    object: 'response',
    created_at: unixTime(),
    model: request.model,
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    error: null,
    output: writeOutputItems(reply.parts, request),
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    tool_choice: request.tool_choice ?? 'auto',
    tools: request.tools ?? [],
    usage: usage && {
      input_tokens: usage.input,
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      input_tokens_details: { cached_tokens: usage.cache_read, cache_write_tokens: usage.cache_write },
      output_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  };
}
