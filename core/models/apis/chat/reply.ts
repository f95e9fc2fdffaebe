import { isObject, type JsonObject } from '../../../schemas/json.ts';
import type { MeteredReply, ModelReply } from '../../../schemas/model.ts';
import type { BilledUsage } from '../../prices.ts';
import { asCount, asObject, asObjects, asText, newId, unixTime, type Written } from '../wire.ts';
import { readAssistantMessage, writeAssistantMessage } from './message.ts';

export { writeOpenAiError as writeError } from '../wire.ts';

/** What some providers end with when they broke off the reply themselves. */
const BROKEN_OFF = new Set<unknown>(['error', 'insufficient_system_resource']);

export function readReply(body: JsonObject): ModelReply | undefined {
  const { message, finish_reason: reason } = asObjects(body.choices)[0] ?? {};
  if (!isObject(message) || BROKEN_OFF.has(reason)) return undefined;
  const parts = readAssistantMessage(message);
  if (reason === 'length') return { parts, finish: 'length' };
  if (reason === 'content_filter' || message.refusal) return { parts, finish: 'refusal' };
  return { parts, finish: parts.some((part) => part.type === 'tool_call') ? 'tool_calls' : 'stop' };
}

export function readUsage(body: JsonObject): BilledUsage[] {
  const usage = asObject(body.usage);
  const input = asCount(usage.prompt_tokens);
  const completion = asCount(usage.completion_tokens);
  if (input === undefined || completion === undefined) return [];
  const inputDetails = asObject(usage.prompt_tokens_details);
  const outputDetails = asObject(usage.completion_tokens_details);
  return [
    {
      input,
      // Some providers count reasoning in the total alone.
      output: Math.max(completion, (asCount(usage.total_tokens) ?? 0) - input),
      cache_read: asCount(inputDetails.cached_tokens ?? usage.prompt_cache_hit_tokens) ?? 0,
      cache_write: asCount(inputDetails.cache_write_tokens) ?? 0,
      reasoning: asCount(outputDetails.reasoning_tokens) ?? 0,
      input_audio: asCount(inputDetails.audio_tokens),
      output_audio: asCount(outputDetails.audio_tokens),
      service_tier: asText(body.service_tier),
    },
  ];
}

export function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
  const customTools = new Set(asObjects(request.tools).map((tool) => asObject(tool.custom).name));
  return {
    id: newId('chatcmpl-'),
    object: 'chat.completion',
    created: unixTime(),
    model: request.model,
    choices: [
      {
        index: 0,
        message: writeAssistantMessage(reply.parts, customTools),
        logprobs: null,
        finish_reason: reply.finish === 'refusal' ? 'content_filter' : reply.finish,
      },
    ],
    usage: usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cache_read, cache_write_tokens: usage.cache_write },
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  };
}
