import { isObject, type JsonObject } from '../../../schemas/json.ts';
import {
  type ContentPart,
  type Message,
  type MeteredReply,
  type ModelReply,
  type ModelRequest,
  textOf,
} from '../../../schemas/model.ts';
import type { ApiServer } from '../server.ts';
import {
  type ApiError,
  appendMessage,
  asBlocks,
  asNumber,
  asObject,
  asObjects,
  asText,
  lostPart,
  newId,
  type OnLoss,
  readCustomTool,
  readDataUrl,
  readFilePart,
  readParameters,
  readToolChoice,
  unixTime,
  type Written,
  writeOpenAiError,
} from '../wire.ts';
import { type OfferedTool, offeredTools, readOutputItem, writeOutputItems } from './items.ts';

export const responsesServer: ApiServer = {
  readRequest,
  writeReply,
  splitReply,
  writeError: writeOpenAiError,
  errorEvent,
  keepAlive: ': ping\n\n',
  writeTokenCount: (input_tokens) => ({ object: 'response.input_tokens', input_tokens }),
};

const INCOMPLETE_REASONS: Partial<Record<ModelReply['finish'], string>> = {
  length: 'max_output_tokens',
  refusal: 'content_filter',
};

export function inputItems({ input }: JsonObject): JsonObject[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : asObjects(input);
}

function readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest {
  const system = [asText(body.instructions)];
  const messages: Message[] = [];
  for (const item of inputItems(body)) {
    if (item.type === 'additional_tools') continue;
    const instructs = item.role === 'system' || item.role === 'developer';
    if (instructs && messages.length === 0) system.push(textOf(readContent(item.content, onLoss)));
    else appendMessage(messages, readItem(item, onLoss));
  }

  const format = asObject(asObject(body.text).format);
  if (format.type === 'json_object') system.push('Reply with one JSON object and nothing else.');
  return {
    system: system.filter(Boolean).join('\n\n') || undefined,
    messages,
    tools: offeredTools(body).flatMap((tool) => readTool(tool, onLoss)),
    tool_choice: readToolChoice(body.tool_choice, asText(asObject(body.tool_choice).name)),
    parallel_tool_calls: body.parallel_tool_calls === false ? false : undefined,
    temperature: asNumber(body.temperature),
    max_output_tokens: asNumber(body.max_output_tokens),
    reasoning_effort: asText(asObject(body.reasoning).effort) || undefined,
    output_schema: isObject(format.schema) ? format.schema : undefined,
  };
}

function readItem(item: JsonObject, onLoss: OnLoss): Message {
  if (asText(item.type).endsWith('_output') && item.call_id) {
    const id = asText(item.call_id);
    const content = readOutput(item, onLoss);
    return { role: 'user', parts: [{ type: 'tool_result', id, content, is_error: item.status === 'failed' }] };
  }
  if (item.role && item.role !== 'assistant') return { role: 'user', parts: readContent(item.content, onLoss) };
  // Item ids are made afresh when a reply is replayed, and the request must still read as the same one.
  return { role: 'assistant', parts: [{ ...readOutputItem(item), opaque: undefined }] };
}

function readOutput({ type, output, tools }: JsonObject, onLoss: OnLoss): ContentPart[] {
  if (type === 'tool_search_output') {
    const names = offeredTools({ tools: asObjects(tools) }).map((tool) => tool.name);
    return [{ type: 'text', text: `Tools available: ${names.join(', ') || 'none'}` }];
  }
  const isContent = type === 'function_call_output' || type === 'custom_tool_call_output' || typeof output === 'string';
  return isContent ? readContent(output, onLoss) : [{ type: 'text', text: JSON.stringify(output ?? null) }];
}

function readContent(content: unknown, onLoss: OnLoss): ContentPart[] {
  return asBlocks(content).map((block) => {
    if (typeof block.text === 'string') return { type: 'text', text: block.text };
    if (block.type === 'input_file') return readFilePart(block, block.type, onLoss);
    return block.type === 'input_image' ? readDataUrl(block.image_url, onLoss) : lostPart(block.type, onLoss);
  });
}

function readTool({ name, spec }: OfferedTool, onLoss: OnLoss): ModelRequest['tools'] {
  if (spec.type === 'custom') return [readCustomTool(name, spec)];
  if (spec.type === 'function' || isObject(spec.parameters)) {
    return [{ name, description: asText(spec.description), parameters: readParameters(spec.parameters) }];
  }
  // The schemas of OpenAI's own tools are built into its models.
  onLoss(`the tool ${name}`);
  return [];
}

function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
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

function splitReply(response: Written): Written[] {
  const started = { ...response, status: 'in_progress', output: [], usage: null };
  const events = [
    { type: 'response.created', response: started },
    { type: 'response.in_progress', response: started },
    ...asObjects(response.output).flatMap((item, output_index) => {
      const { empty, steps } = splitItem(item);
      return [
        { type: 'response.output_item.added', output_index, item: { ...item, ...empty } },
        ...steps.map((step) => ({ ...step, output_index, item_id: item.id })),
        { type: 'response.output_item.done', output_index, item },
      ];
    }),
    { type: `response.${response.status}`, response },
  ];
  return events.map((event, sequence_number) => ({ ...event, sequence_number }));
}

function splitItem(item: JsonObject): { empty: Written; steps: Written[] } {
  const status = 'in_progress';
  if (item.type === 'message')
    return { empty: { status, content: [] }, steps: asObjects(item.content).flatMap(splitText) };
  if (item.type !== 'function_call' && item.type !== 'custom_tool_call') return { empty: {}, steps: [] };
  const field = item.type === 'function_call' ? 'arguments' : 'input';
  const steps = [
    { type: `response.${item.type}_${field}.delta`, delta: item[field] },
    { type: `response.${item.type}_${field}.done`, name: item.name, [field]: item[field] },
  ];
  return { empty: { status, [field]: '' }, steps };
}

function splitText(part: JsonObject, content_index: number): Written[] {
  return [
    { type: 'response.content_part.added', content_index, part: { ...part, text: '' } },
    { type: 'response.output_text.delta', content_index, delta: part.text, logprobs: [] },
    { type: 'response.output_text.done', content_index, text: part.text, logprobs: [] },
    { type: 'response.content_part.done', content_index, part },
  ];
}

function errorEvent({ message, code }: ApiError): Written {
  const error = { code: code ?? 'invalid_prompt', message };
  return {
    type: 'response.failed',
    sequence_number: 0,
    response: { object: 'response', status: 'failed', output: [], error },
  };
}
