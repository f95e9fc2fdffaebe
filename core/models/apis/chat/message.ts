import { type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import { type ReplyPart, type ToolCallPart, textOf } from '../../../schemas/model.ts';
import {
  asBlocks,
  asObject,
  asObjects,
  asText,
  customArguments,
  newId,
  readArguments,
  unlessEmpty,
  type Written,
} from '../wire.ts';

const api = 'openai-chat';

export const REASONING_FIELDS = ['reasoning', 'reasoning_content', 'reasoning_details'];

export function readAssistantMessage(message: JsonObject): ReplyPart[] {
  const texts = [...asBlocks(message.content).map((block) => block.text), message.refusal].map(asText);
  const calls = message.function_call ? [{ function: message.function_call }] : [];
  return [
    ...readReasoning(message),
    ...texts.filter(Boolean).map((text): ReplyPart => ({ type: 'text', text })),
    ...[...asObjects(message.tool_calls), ...calls].map(readToolCall),
  ];
}

/** Providers want reasoning back in the field that it came in. DeepSeek requires the field even when it is empty. */
function readReasoning(message: JsonObject): ReplyPart[] {
  const fields = REASONING_FIELDS.flatMap((field) =>
    (message[field] ?? null) === null ? [] : [[field, message[field]]],
  );
  // Mistral puts its reasoning in the content, as blocks.
  const thinking = asObjects(message.content).flatMap((block) => asBlocks(block.thinking));
  if (thinking.length > 0) fields.push(['content', message.content]);
  const text =
    asText(message.reasoning_content) ||
    asText(message.reasoning) ||
    thinking.map((block) => asText(block.text)).join('');
  return fields.length > 0 ? [{ type: 'reasoning', text, opaque: { api, data: Object.fromEntries(fields) } }] : [];
}

function readToolCall(call: JsonObject): ToolCallPart {
  const target = asObject(call.custom ?? call.function);
  return {
    type: 'tool_call',
    id: asText(call.id) || newId('call_'),
    name: asText(target.name),
    arguments: call.custom ? customArguments(target.input) : readArguments(target.arguments),
    // Gemini signs its calls, and refuses a history without the signatures.
    ...(call.extra_content ? { opaque: { api, data: { extra_content: call.extra_content } } } : {}),
  };
}

export function writeAssistantMessage(parts: ReplyPart[], customTools: ReadonlySet<unknown> = new Set()): Written {
  const calls = parts.filter((part) => part.type === 'tool_call').map((call) => writeToolCall(call, customTools));
  const reasoning = parts.find((part) => part.type === 'reasoning' && part.opaque?.api === api);
  return {
    role: 'assistant',
    content: textOf(parts) || (calls.length > 0 ? null : ''),
    tool_calls: unlessEmpty(calls),
    ...reasoning?.opaque?.data,
  };
}

function writeToolCall(
  { id, name, arguments: args, opaque }: ToolCallPart,
  customTools: ReadonlySet<unknown>,
): Written {
  const call = customTools.has(name)
    ? { type: 'custom', custom: { name, input: asObject(tryParseJson(args)).input ?? args } }
    : { type: 'function', function: { name, arguments: args } };
  return { id, ...call, ...(opaque?.api === api ? opaque.data : {}) };
}
