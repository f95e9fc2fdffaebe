import { isObject, type JsonObject } from '../../../schemas/json.ts';
import { type ContentPart, type Message, type ModelReply, type ModelRequest, textOf } from '../../../schemas/model.ts';
import type { BilledUsage } from '../../prices.ts';
import type { Provider, Settings } from '../../provider.ts';
import {
  asCount,
  asObject,
  asObjects,
  asText,
  bearerToken,
  errorIn,
  mergeFields,
  type Written,
  writeDataUrl,
} from '../wire.ts';
import { readAssistantMessage, writeAssistantMessage } from './message.ts';
import { joinEvents } from './stream.ts';

type LimitField = 'max_tokens' | 'max_completion_tokens';

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers know no other name for the output limit. */
export function chatCompletions(limitField: LimitField): Provider {
  return {
    api: 'openai-chat',
    path: '/chat/completions',
    authenticate: bearerToken,
    writeRequest,
    applySettings: (body, settings) => applySettings(body, settings, limitField),
    joinEvents,
    readReply,
    readUsage,
    readError,
  };
}

/** The finish reasons of a reply that the server itself broke off. */
const BROKEN_OFF = /^(abort|aborted|cancell?ed|error|network_error|insufficient_system_resource)$/;
const CUT_OFF = /^(length|model_length|max_tokens|model_context_window_exceeded)$/;
const FILTERED = /^(content_filter|refusal|safety|sensitive)/;

function applySettings(body: Written, settings: Settings, limitField: LimitField): Written {
  const { temperature, seed, max_output_tokens: limit, reasoning_effort: effort } = settings;
  const withoutLimit = limit ? { ...body, max_tokens: undefined, max_completion_tokens: undefined } : body;
  // OpenRouter also takes the effort as reasoning.effort, and the two must not disagree.
  const reasoning = asObject(body.reasoning).effort ? { effort } : undefined;
  return mergeFields(withoutLimit, { temperature, seed, [limitField]: limit, reasoning_effort: effort, reasoning });
}

function writeRequest(request: ModelRequest): Written {
  const { system, tools, tool_choice: choice, output_schema: schema } = request;
  const toolFields = {
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
    tool_choice: typeof choice === 'object' ? { type: 'function', function: choice } : choice,
    parallel_tool_calls: request.parallel_tool_calls,
  };
  return {
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...request.messages.flatMap(writeMessage)],
    ...(tools.length > 0 ? toolFields : {}),
    stop: request.stop_sequences,
    response_format: schema && { type: 'json_schema', json_schema: { name: 'output', schema } },
  };
}

function writeMessage(message: Message): Written[] {
  if (message.role === 'assistant') return [writeAssistantMessage(message.parts)];
  const results = message.parts
    .filter((part) => part.type === 'tool_result')
    .map((result) => ({ role: 'tool', tool_call_id: result.id, content: textOf(result.content) }));
  // A tool message holds only text, so a result's images follow in a user message.
  const rest = message.parts.flatMap((part) =>
    part.type === 'tool_result' ? part.content.filter((inner) => inner.type !== 'text') : [part],
  );
  if (rest.length === 0) return results;
  const content = rest.every((part) => part.type === 'text') ? textOf(rest) : rest.map(writePart);
  return [...results, { role: 'user', content }];
}

function writePart(part: ContentPart): Written {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.type === 'document') return { type: 'file', file: { filename: part.name, file_data: writeDataUrl(part) } };
  return { type: 'image_url', image_url: { url: writeDataUrl(part) } };
}

function readError(body: JsonObject): JsonObject | undefined {
  const { error, finish_reason } = asObjects(body.choices)[0] ?? {};
  const reason = asText(finish_reason).toLowerCase();
  // Gemini reports a tool call that it could not parse as a finish reason.
  const failed = BROKEN_OFF.test(reason) || reason.includes('malformed_function_call');
  const described = { code: reason, message: `The reply ended with the finish reason "${reason}"` };
  return errorIn(body) ?? errorIn({ error: error ?? null }) ?? (failed ? described : undefined);
}

function readReply(body: JsonObject): ModelReply | undefined {
  const { message, finish_reason } = asObjects(body.choices)[0] ?? {};
  const reason = asText(finish_reason).toLowerCase();
  const parts = readAssistantMessage(asObject(message));
  if (CUT_OFF.test(reason)) return { parts, finish: 'length' };
  if (FILTERED.test(reason) || asObject(message).refusal) return { parts, finish: 'refusal' };
  if (!isObject(message)) return undefined;
  return { parts, finish: parts.some((part) => part.type === 'tool_call') ? 'tool_calls' : 'stop' };
}

function readUsage(body: JsonObject): BilledUsage[] {
  const usage = asObject(body.usage);
  const prompt = asCount(usage.prompt_tokens);
  const completion = asCount(usage.completion_tokens);
  if (prompt === undefined || completion === undefined) return [];
  const inputDetails = asObject(usage.prompt_tokens_details);
  const outputDetails = asObject(usage.completion_tokens_details);
  // Proxies report cached tokens under Anthropic's names, sometimes beside a zero under OpenAI's.
  const largest = (...counts: unknown[]): number => Math.max(...counts.map((count) => asCount(count) ?? 0));
  const cacheRead = largest(
    inputDetails.cached_tokens,
    usage.cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.cache_read_input_tokens,
  );
  const cacheWrite = largest(
    inputDetails.cache_write_tokens,
    inputDetails.cache_creation_tokens,
    usage.cache_creation_input_tokens,
  );
  const cached = cacheRead + cacheWrite;
  // A prompt count that is lower than the cached count has left the cached tokens out.
  const input = prompt < cached ? prompt + cached : prompt;
  return [
    {
      input,
      // Some providers count reasoning in the total alone.
      output: Math.max(completion, (asCount(usage.total_tokens) ?? 0) - input),
      cache_read: cacheRead,
      cache_write: cacheWrite,
      reasoning: asCount(outputDetails.reasoning_tokens) ?? 0,
      input_audio: asCount(inputDetails.audio_tokens),
      output_audio: asCount(outputDetails.audio_tokens),
      service_tier: asText(body.service_tier),
    },
  ];
}
