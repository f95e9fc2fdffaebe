import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { asText, decoded, type Loose, listOf, objectOf, pick, stringOf } from './loose.ts';

export interface SeenCall {
  id: string | undefined;
  name: string;
  /** Null where they were not recorded. */
  arguments: Json;
}

export interface SeenResult {
  id: string | undefined;
  name: string | undefined;
  text: string | null;
  isError: boolean;
}

/** One message, from whichever dialect. */
export interface Turn {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  reasoning: string;
  calls: SeenCall[];
  results: SeenResult[];
}

export const UNNAMED_TOOL = '(unnamed)';

const ROLES = new Map<string, Turn['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['agent', 'assistant'],
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);
const CALL_PART = /^(tool-call|\w+_call|\w*tool_use)$/;
/** The Responses API names its built-in tools by their type alone, as in `web_search_call`. */
const BUILT_IN_CALL = /^(?!\w*(?:tool|function)_call)(\w+)_call$/;
const RESULT_PART = /^(tool-result|\w*tool_result|\w+_call_(response|output))$/;
const REASONING_PART = /^(reasoning|thinking)$/;
const ID_KEYS = ['tool_call_id', 'toolCallId', 'tool_use_id', 'toolUseId', 'call_id', 'id'];
const NAME_KEYS = ['function_name', 'toolName', 'name'];

/** A message, or an item of OpenAI's Responses API, which has no role. */
export function isMessage(value: Loose): boolean {
  if (!isObject(value)) return false;
  const type = String(value.type);
  return typeof value.role === 'string' || [CALL_PART, RESULT_PART, REASONING_PART].some((part) => part.test(type));
}

/** Reads messages of OpenAI, Anthropic, Bedrock, Gemini, the AI SDK, OpenInference and the GenAI conventions. */
export function turnsOf(messages: Loose, usualRole: Turn['role']): Turn[] {
  return listOf(decoded(messages)).map((item) => {
    const outer = isObject(item) ? item : { content: item };
    const message = isObject(outer.message) ? outer.message : outer;
    const isBarePart = message.role === undefined && isMessage(message);
    const role = isBarePart ? 'assistant' : (roleOf(message) ?? usualRole);
    const turn: Turn = { role, text: '', reasoning: stringOf(message.reasoning_content) ?? '', calls: [], results: [] };
    const content = isBarePart ? message : pick(message, 'parts', 'content', 'contents', 'refusal');
    for (const part of partsOf(content)) addPart(turn, part);
    const calls = [...listOf(decoded(message.tool_calls)), ...listOf(message.function_call)];
    turn.calls.push(...calls.map(callOf).filter(({ id }) => !id || !turn.calls.some((call) => call.id === id)));
    if (role === 'tool' && turn.results.length === 0) return { ...turn, text: '', results: [resultOf(message)] };
    return isBarePart && turn.results.length > 0 ? { ...turn, role: 'tool' } : turn;
  });
}

/** Under a role of no known name, a message's fields still tell a call or a result. */
function roleOf(message: JsonObject): Turn['role'] | undefined {
  const named = ROLES.get(String(message.role).trim().toLowerCase());
  if (named) return named;
  if (listOf(message.tool_calls).length > 0) return 'assistant';
  return message.tool_call_id ? 'tool' : undefined;
}

/** Some producers write a list of parts as JSON text. Other JSON text is what was said. */
function partsOf(content: Loose): Json[] {
  const parts = decoded(content);
  const isPart = (part: Json): boolean =>
    isObject(part) &&
    (pick(part, 'text', 'toolUse', 'toolResult') !== undefined || part.type === 'text' || isMessage(part));
  return Array.isArray(parts) && parts.length > 0 && parts.every(isPart) ? parts : listOf(content);
}

function addPart(turn: Turn, item: Json): void {
  const outer = isObject(item) ? item : { text: item };
  const part = objectOf(outer.message_content ?? outer);
  const type = String(part.type);
  const call = CALL_PART.test(type) ? part : pick(part, 'toolUse', 'functionCall', 'function_call');
  const result = RESULT_PART.test(type) ? part : pick(part, 'toolResult', 'functionResponse', 'function_response');
  if (call) turn.calls.push(callOf(call));
  else if (result) turn.results.push(resultOf(objectOf(result)));
  else {
    const field = REASONING_PART.test(type) || part.thought === true ? 'reasoning' : 'text';
    const isMedia = /^(blob|uri|file|image|binary)/.test(type);
    const text = isMedia ? undefined : stringOf(pick(part, 'text', 'thinking', 'content', 'refusal'));
    if (text) turn[field] += turn[field] ? `\n${text}` : text;
  }
}

function callOf(item: Json): SeenCall {
  const outer = objectOf(objectOf(decoded(item)).tool_call ?? decoded(item));
  const call = { ...outer, ...objectOf(pick(outer, 'function', 'custom')) };
  return {
    id: stringOf(pick(call, ...ID_KEYS)),
    name: stringOf(pick(call, ...NAME_KEYS)) ?? BUILT_IN_CALL.exec(String(call.type))?.[1] ?? UNNAMED_TOOL,
    arguments: argumentsIn(pick(call, 'arguments', 'input', 'args', 'action', 'server_tool_call')),
  };
}

export function argumentsIn(value: Loose): Json {
  return value === '' ? {} : (decoded(value) ?? null);
}

function resultOf(part: JsonObject): SeenResult {
  const output = pick(part, 'result', 'response', 'server_tool_call_response', 'output', 'content', 'contents');
  // The AI SDK wraps an output as { type: 'json', value }.
  const wrapper = isObject(output) && typeof output.type === 'string' && 'value' in output ? output : undefined;
  const flagged = pick(part, 'is_error', 'isError') === true || part.status === 'error';
  return {
    id: stringOf(pick(part, ...ID_KEYS)),
    name: stringOf(pick(part, ...NAME_KEYS)),
    text: resultText(wrapper ? wrapper.value : output),
    isError: flagged || String(wrapper?.type).startsWith('error'),
  };
}

export function resultText(output: Loose): string | null {
  if (output === undefined || output === null) return null;
  const textOfPart = (part: Json): Loose => {
    const { type = 'text', text } = objectOf(objectOf(part).message_content ?? part);
    return String(type).endsWith('text') && isObject(part) && (part.type || Object.keys(part).length === 1)
      ? text
      : undefined;
  };
  const texts = Array.isArray(output) ? output.map(textOfPart) : [];
  return texts.length > 0 && texts.every((text) => typeof text === 'string') ? texts.join('\n') : asText(output);
}
