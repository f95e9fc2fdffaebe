import { isObject, type JsonObject } from '../../../schemas/json.ts';
import { type ContentPart, type Message, type ModelRequest, textOf } from '../../../schemas/model.ts';
import {
  appendMessage,
  asBlocks,
  asNumber,
  asObject,
  asObjects,
  asStrings,
  asText,
  lostPart,
  type OnLoss,
  readCustomTool,
  readDataUrl,
  readParameters,
  readToolChoice,
  type Written,
  writeDataUrl,
} from '../wire.ts';
import { readAssistantMessage, writeAssistantMessage } from './message.ts';

export function readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest {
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
    return lostPart(block.type, onLoss);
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

export function writeRequest(request: ModelRequest, limitField: 'max_tokens' | 'max_completion_tokens'): Written {
  const { system, tools, tool_choice: choice, output_schema: schema } = request;
  const toolFields = {
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
    tool_choice: typeof choice === 'object' ? { type: 'function', function: choice } : choice,
    parallel_tool_calls: request.parallel_tool_calls,
  };
  return {
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...request.messages.flatMap(writeMessage)],
    ...(tools.length > 0 ? toolFields : {}),
    temperature: request.temperature,
    seed: request.seed,
    [limitField]: request.max_output_tokens,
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
    part.type === 'tool_result' ? part.content.filter((inner) => inner.type === 'image') : [part],
  );
  if (rest.length === 0) return results;
  const content = rest.every((part) => part.type === 'text') ? textOf(rest) : rest.map(writePart);
  return [...results, { role: 'user', content }];
}

function writePart(part: ContentPart): Written {
  if (part.type === 'text') return { type: 'text', text: part.text };
  return { type: 'image_url', image_url: { url: writeDataUrl(part) } };
}
