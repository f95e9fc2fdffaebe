import { isObject, type JsonObject } from '../../../schemas/json.ts';
import { type ContentPart, type Message, type ModelRequest, textOf } from '../../../schemas/model.ts';
import {
  appendMessage,
  asBlocks,
  asNumber,
  asObject,
  asObjects,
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
import { type OfferedTool, offeredTools, readOutputItem, writeInputItems } from './items.ts';

/** The API refuses a lower limit. */
const MIN_OUTPUT_TOKENS = 16;

export function inputItems({ input }: JsonObject): JsonObject[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : asObjects(input);
}

export function readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest {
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

/** The provider is to store nothing, so reasoning goes back to it in encrypted form. */
export function writeRequest(request: ModelRequest): Written {
  const { tools, tool_choice: choice, max_output_tokens: limit, output_schema: schema } = request;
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
    temperature: request.temperature,
    max_output_tokens: limit && Math.max(limit, MIN_OUTPUT_TOKENS),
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
  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text }
      : { type: 'input_image', image_url: writeDataUrl(part), detail: 'auto' },
  );
}
