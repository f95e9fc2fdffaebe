import { isObject, type JsonObject } from '../../../schemas/json.ts';
import {
  type ContentPart,
  type Message,
  type MeteredReply,
  type ModelRequest,
  type ToolResultPart,
  textOf,
} from '../../../schemas/model.ts';
import { writeEvents } from '../events.ts';
import type { ApiServer } from '../server.ts';
import {
  type ApiError,
  appendMessage,
  asBlocks,
  asNumber,
  asObject,
  asObjects,
  asStrings,
  asText,
  effortOfBudget,
  lostPart,
  newId,
  type OnLoss,
  readToolChoice,
  UNNAMED_DOCUMENT,
  type Written,
} from '../wire.ts';
import { readAssistantBlocks, writeAssistantBlocks } from './blocks.ts';

export const messagesServer: ApiServer = {
  readRequest,
  writeReply,
  splitReply,
  writeError,
  errorEvent: writeError,
  keepAlive: writeEvents([{ type: 'ping' }]),
  writeTokenCount: (input_tokens) => ({ input_tokens }),
};

const STOP_REASONS = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens', refusal: 'refusal' };

const ERROR_TYPES: Record<number, string> = {
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
};

function readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest {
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
    reasoning_effort: readEffort(body),
    stop_sequences: asStrings(body.stop_sequences),
    output_schema: isObject(schema) ? schema : undefined,
  };
}

function readEffort({ output_config, thinking }: JsonObject): string | undefined {
  const effort = asText(asObject(output_config).effort);
  const budget = asNumber(asObject(thinking).budget_tokens);
  return effort || (budget === undefined ? undefined : effortOfBudget(budget));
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
  if (source.type !== 'base64') return lostPart(block.type, onLoss);
  const file = { media_type: asText(source.media_type), base64: asText(source.data) };
  if (block.type === 'document') return { type: 'document', name: UNNAMED_DOCUMENT, ...file };
  return block.type === 'image' ? { type: 'image', ...file } : lostPart(block.type, onLoss);
}

function readTool(tool: JsonObject, onLoss: OnLoss): ModelRequest['tools'] {
  if (isObject(tool.input_schema)) {
    return [{ name: asText(tool.name), description: asText(tool.description), parameters: tool.input_schema }];
  }
  // The schemas of Anthropic's own tools are built into its models.
  onLoss(`the tool ${asText(tool.type ?? tool.name)}`);
  return [];
}

function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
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

function writeError({ status, message, code }: ApiError): Written {
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  // Claude Code compacts its conversation when it reads these words.
  return { type: 'error', error: { type, message: code ? `prompt is too long: ${message}` : message } };
}

function splitReply({ content, stop_reason, usage, ...head }: Written): Written[] {
  const message = { ...head, content: [], stop_reason: null, usage: { ...asObject(usage), output_tokens: 0 } };
  return [
    { type: 'message_start', message },
    ...asObjects(content).flatMap((block, index) => {
      const { empty, deltas } = splitBlock(block);
      return [
        { type: 'content_block_start', index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ];
}

function splitBlock({ type, text, thinking, signature, input }: JsonObject): { empty: Written; deltas: Written[] } {
  if (type === 'text') return { empty: { text: '' }, deltas: [{ type: 'text_delta', text }] };
  if (type === 'thinking') {
    const deltas = [
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature },
    ];
    return { empty: { thinking: '', signature: '' }, deltas };
  }
  if (input === undefined) return { empty: {}, deltas: [] };
  return { empty: { input: {} }, deltas: [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }] };
}
