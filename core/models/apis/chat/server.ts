import { isObject, type JsonObject } from '../../../schemas/json.ts';
import {
  type ContentPart,
  type Message,
  type MeteredReply,
  type ModelRequest,
  textOf,
} from '../../../schemas/model.ts';
import { DONE } from '../events.ts';
import type { ApiServer } from '../server.ts';
import {
  appendMessage,
  asBlocks,
  asNumber,
  asObject,
  asObjects,
  asStrings,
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
  unlessEmpty,
  type Written,
  writeOpenAiError,
} from '../wire.ts';
import { readAssistantMessage, writeAssistantMessage } from './message.ts';
import { asksForUsage } from './stream.ts';

export const chatServer: ApiServer = {
  readRequest,
  writeReply,
  splitReply,
  writeError: writeOpenAiError,
  errorEvent: writeOpenAiError,
  keepAlive: ': ping\n\n',
};

function readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest {
  const system: string[] = [];
  const messages: Message[] = [];
  for (const message of asObjects(body.messages)) {
    const instructs = message.role === 'system' || message.role === 'developer';
    if (instructs && messages.length === 0) system.push(textOf(readContent(message.content, onLoss)));
    else appendMessage(messages, readMessage(message, onLoss));
  }
  if (body.functions) onLoss('the field "functions"');

  const choice = asObject(body.tool_choice);
  const format = asObject(body.response_format);
  const schema = asObject(format.json_schema).schema;
  if (format.type === 'json_object') system.push('Reply with one JSON object and nothing else.');
  return {
    system: system.join('\n\n') || undefined,
    messages,
    tools: asObjects(body.tools).map(readTool),
    tool_choice: readToolChoice(body.tool_choice, asText(asObject(choice.function ?? choice.custom).name)),
    parallel_tool_calls: body.parallel_tool_calls === false ? false : undefined,
    temperature: asNumber(body.temperature),
    seed: asNumber(body.seed),
    max_output_tokens: asNumber(body.max_completion_tokens ?? body.max_tokens),
    reasoning_effort: asText(body.reasoning_effort ?? asObject(body.reasoning).effort) || undefined,
    stop_sequences: asStrings(body.stop),
    output_schema: isObject(schema) ? schema : undefined,
  };
}

function readMessage(message: JsonObject, onLoss: OnLoss): Message {
  if (message.role === 'assistant') return { role: 'assistant', parts: readAssistantMessage(message) };
  const content = readContent(message.content, onLoss);
  if (message.role !== 'tool') return { role: 'user', parts: content };
  return { role: 'user', parts: [{ type: 'tool_result', id: asText(message.tool_call_id), content, is_error: false }] };
}

function readContent(content: unknown, onLoss: OnLoss): ContentPart[] {
  return asBlocks(content).map((block) => {
    if (block.type === 'text') return { type: 'text', text: asText(block.text) };
    if (block.type === 'image_url') return readDataUrl(asObject(block.image_url).url ?? block.image_url, onLoss);
    return block.type === 'file'
      ? readFilePart(asObject(block.file), block.type, onLoss)
      : lostPart(block.type, onLoss);
  });
}

function readTool(tool: JsonObject): ModelRequest['tools'][number] {
  const spec = asObject(tool.custom ?? tool.function);
  if (tool.custom) return readCustomTool(asText(spec.name), spec);
  return {
    name: asText(spec.name),
    description: asText(spec.description),
    parameters: readParameters(spec.parameters),
  };
}

function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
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

function splitReply({ choices, usage, ...rest }: Written, request: JsonObject): Written[] {
  const head = { ...rest, object: 'chat.completion.chunk' };
  const { message, finish_reason } = asObjects(choices)[0] ?? {};
  const calls = asObjects(asObject(message).tool_calls).map((call, index) => ({ index, ...call }));
  const delta = { ...asObject(message), tool_calls: unlessEmpty(calls) };
  return [
    { ...head, choices: [{ index: 0, delta, finish_reason: null }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(usage && asksForUsage(request) ? [{ ...head, choices: [], usage }] : []),
    DONE,
  ];
}
