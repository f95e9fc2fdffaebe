import type { JsonObject } from '../../../schemas/json.ts';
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
  unlessEmpty,
  type Written,
  writeDataUrl,
} from '../wire.ts';
import { readOutputItem, writeInputItems } from './items.ts';

export const responses: Provider = {
  api: 'openai-responses',
  path: '/responses',
  authenticate: bearerToken,
  writeRequest,
  applySettings,
  joinEvents,
  readReply,
  readUsage,
  readError: errorIn,
};

/** The API refuses a lower limit. */
const MIN_OUTPUT_TOKENS = 16;
const UNFINISHED = /^(failed|cancelled|queued|in_progress)$/;

function applySettings(
  body: Written,
  { temperature, max_output_tokens: limit, reasoning_effort: effort }: Settings,
): Written {
  return mergeFields(body, {
    temperature,
    max_output_tokens: limit && Math.max(limit, MIN_OUTPUT_TOKENS),
    reasoning: effort && { effort },
  });
}

/** The provider is to store nothing, so reasoning goes back to it in encrypted form. */
function writeRequest(request: ModelRequest): Written {
  const { tools, tool_choice: choice, output_schema: schema } = request;
  const toolFields = {
    // This API makes a schema strict unless it is told not to, and then every optional argument is required.
    tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
    tool_choice: typeof choice === 'object' ? { type: 'function', ...choice } : choice,
    parallel_tool_calls: request.parallel_tool_calls,
  };
  return {
    instructions: request.system,
    input: request.messages.flatMap(writeMessage),
    ...(tools.length > 0 ? toolFields : {}),
    text: schema && { format: { type: 'json_schema', name: 'output', schema, strict: false } },
    store: false,
    include: ['reasoning.encrypted_content'],
  };
}

function writeMessage(message: Message): Written[] {
  if (message.role === 'assistant') return writeInputItems(message.parts);
  const results = message.parts
    .filter((part) => part.type === 'tool_result')
    .map(({ id, content }) => ({ type: 'function_call_output', call_id: id, output: writeContent(content) }));
  const rest = message.parts.filter((part) => part.type !== 'tool_result');
  return rest.length === 0 ? results : [...results, { role: 'user', content: writeContent(rest) }];
}

function writeContent(parts: ContentPart[]): string | Written[] {
  if (parts.every((part) => part.type === 'text')) return textOf(parts);
  return parts.map((part) => {
    if (part.type === 'text') return { type: 'input_text', text: part.text };
    if (part.type === 'document') return { type: 'input_file', filename: part.name, file_data: writeDataUrl(part) };
    return { type: 'input_image', image_url: writeDataUrl(part), detail: 'auto' };
  });
}

function joinEvents(events: JsonObject[]): JsonObject | undefined {
  const last = events.findLast(({ type }) => type === 'response.completed' || type === 'response.incomplete');
  if (!last) return undefined;
  const response = asObject(last.response);
  const streamed = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => asObject(item));
  return { ...response, output: unlessEmpty(asObjects(response.output)) ?? streamed };
}

function readReply(body: JsonObject): ModelReply | undefined {
  if (!Array.isArray(body.output) || UNFINISHED.test(asText(body.status))) return undefined;
  const parts = asObjects(body.output).map(readOutputItem);
  if (body.status === 'incomplete') {
    return { parts, finish: asObject(body.incomplete_details).reason === 'content_filter' ? 'refusal' : 'length' };
  }
  const blocks = asObjects(body.output).flatMap((item) => asObjects(item.content));
  if (blocks.some((block) => block.type === 'refusal')) return { parts, finish: 'refusal' };
  return { parts, finish: parts.some((part) => part.type === 'tool_call') ? 'tool_calls' : 'stop' };
}

function readUsage(body: JsonObject): BilledUsage[] {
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
