import { isObject, type JsonObject } from '../../../schemas/json.ts';
import {
  type ContentPart,
  type Message,
  type ModelRequest,
  type ToolResultPart,
  textOf,
} from '../../../schemas/model.ts';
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
  readToolChoice,
  unlessEmpty,
  type Written,
} from '../wire.ts';
import { readAssistantBlocks, writeAssistantBlocks, writeText } from './blocks.ts';

/** The API requires a limit. */
export const DEFAULT_MAX_TOKENS = 16_384;
/** Above this a reply can take more than ten minutes, which the API allows only to a stream. */
const MAX_UNSTREAMED_TOKENS = 21_333;

export function readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest {
  const messages: Message[] = [];
  for (const message of asObjects(body.messages)) appendMessage(messages, readMessage(message, onLoss));
  const choice = asObject(body.tool_choice);
  const schema = asObject(asObject(body.output_config).format ?? body.output_format).schema;
  return {
    system: textOf(asBlocks(body.system).map((block) => readContent(block, onLoss))) || undefined,
    messages,
    tools: asObjects(body.tools).flatMap((tool) => readTool(tool, onLoss)),
    tool_choice: readToolChoice(choice.type === 'any' ? 'required' : choice.type, asText(choice.name)),
    parallel_tool_calls: choice.disable_parallel_tool_use === true ? false : undefined,
    temperature: asNumber(body.temperature),
    max_output_tokens: asNumber(body.max_tokens),
    stop_sequences: asStrings(body.stop_sequences),
    output_schema: isObject(schema) ? schema : undefined,
  };
}

function readMessage({ role, content }: JsonObject, onLoss: OnLoss): Message {
  if (role === 'assistant') return { role, parts: readAssistantBlocks(content) };
  const parts = asBlocks(content).map((block) =>
    block.type === 'tool_result' ? readToolResult(block, onLoss) : readContent(block, onLoss),
  );
  return { role: 'user', parts };
}

function readToolResult(block: JsonObject, onLoss: OnLoss): ToolResultPart {
  const content = asBlocks(block.content).map((inner) => readContent(inner, onLoss));
  return { type: 'tool_result', id: asText(block.tool_use_id), content, is_error: block.is_error === true };
}

function readContent(block: JsonObject, onLoss: OnLoss): ContentPart {
  const source = asObject(block.source);
  if (block.type === 'text') return { type: 'text', text: asText(block.text) };
  if (block.type === 'tool_reference') return { type: 'text', text: `Tool available: ${asText(block.tool_name)}` };
  if (source.type === 'text') return { type: 'text', text: asText(source.data) };
  if (block.type !== 'image' || source.type !== 'base64') return lostPart(block.type, onLoss);
  return { type: 'image', media_type: asText(source.media_type), base64: asText(source.data) };
}

function readTool(tool: JsonObject, onLoss: OnLoss): ModelRequest['tools'] {
  if (isObject(tool.input_schema)) {
    return [{ name: asText(tool.name), description: asText(tool.description), parameters: tool.input_schema }];
  }
  // The schemas of Anthropic's own tools are built into its models.
  onLoss(`the tool ${asText(tool.type ?? tool.name)}`);
  return [];
}

export function writeRequest(request: ModelRequest): Written {
  const maxTokens = request.max_output_tokens ?? DEFAULT_MAX_TOKENS;
  const system = writeText(request.system ?? '');
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  const messages = request.messages.map(writeMessage).filter((message) => message.content.length > 0);

  markForCache(system.length > 0 ? system : tools);
  // A lone question is not asked again, so writing it to the cache would only cost more.
  if (tools.length > 0 || messages.length > 1) {
    for (const message of messages.filter(({ role }) => role === 'user').slice(-2)) markForCache(message.content);
  }

  return {
    max_tokens: maxTokens,
    system: unlessEmpty(system),
    messages,
    tools: unlessEmpty(tools),
    tool_choice: tools.length > 0 ? writeToolChoice(request) : undefined,
    temperature: request.temperature,
    stop_sequences: request.stop_sequences,
    output_config: request.output_schema && { format: { type: 'json_schema', schema: request.output_schema } },
    stream: maxTokens > MAX_UNSTREAMED_TOKENS || undefined,
  };
}

function markForCache(blocks: Written[]): void {
  const last = blocks.at(-1);
  if (last) last.cache_control = { type: 'ephemeral' };
}

function writeToolChoice({ tool_choice: choice, parallel_tool_calls: parallel }: ModelRequest): Written | undefined {
  if (choice === 'none') return { type: 'none' };
  const serial = parallel === false ? { disable_parallel_tool_use: true } : undefined;
  if (typeof choice === 'object') return { type: 'tool', name: choice.name, ...serial };
  if (choice === 'required') return { type: 'any', ...serial };
  return serial && { type: 'auto', ...serial };
}

function writeMessage(message: Message): { role: Message['role']; content: Written[] } {
  if (message.role === 'assistant') {
    const parts = message.parts.map((part) => (part.type === 'tool_call' ? { ...part, id: writeId(part.id) } : part));
    return { role: 'assistant', content: writeAssistantBlocks(parts) };
  }
  const results = message.parts.filter((part) => part.type === 'tool_result').map(writeToolResult);
  const content = [...results, ...message.parts.filter((part) => part.type !== 'tool_result').flatMap(writeContent)];
  return { role: 'user', content: unlessEmpty(content) ?? writeText('(empty)') };
}

function writeToolResult({ id, content, is_error }: ToolResultPart): Written {
  const blocks = content.flatMap(writeContent);
  const plain = blocks.length > 0 ? textOf(content) : '(no output)';
  return {
    type: 'tool_result',
    tool_use_id: writeId(id),
    content: blocks.every((block) => block.type === 'text') ? plain : blocks,
    is_error: is_error || undefined,
  };
}

function writeContent(part: ContentPart): Written[] {
  if (part.type === 'text') return writeText(part.text);
  return [{ type: 'image', source: { type: 'base64', media_type: part.media_type, data: part.base64 } }];
}

/** Other providers' ids can hold characters that this API refuses. */
function writeId(id: string): string {
  return id.replace(/[^\w-]/g, '_');
}
