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

export function readAssistantMessage(message: JsonObject): ReplyPart[] {
  const texts = [...asBlocks(message.content).map((block) => block.text), message.refusal].map(asText);
  const calls = message.function_call ? [{ function: message.function_call }] : [];
  return [
    ...readReasoning(message),
    ...texts.filter(Boolean).map((text): ReplyPart => ({ type: 'text', text })),
    ...[...asObjects(message.tool_calls), ...calls].map(readToolCall),
  ];
}

/** DeepSeek wants `reasoning_content` back on later turns, and OpenRouter `reasoning_details`. */
function readReasoning({ reasoning, reasoning_content, reasoning_details }: JsonObject): ReplyPart[] {
  const text = asText(reasoning_content) || asText(reasoning);
  const data = {
    ...(reasoning_content ? { reasoning_content } : {}),
    ...(reasoning_details ? { reasoning_details } : {}),
  };
  return text || reasoning_details ? [{ type: 'reasoning', text, opaque: { api, data } }] : [];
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
