import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { asText, decoded, type Loose, listOf, objectOf, pick, stringOf } from '../loose.ts';
import { fromLangChain } from './langchain.ts';
import { looksLikeResult } from './text-calls.ts';
import { fromUiMessage } from './ui-messages.ts';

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
  /** It holds something that passk does not understand, which may be a call. */
  hasUnreadPart?: boolean;
  /** It says that it stopped in order to call a tool. */
  endsInCall?: boolean;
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
const RESULT_PART = /^(tool-(result|error)|\w*tool_result|\w+_call_(response|output)|tool_search_output)$/;
const REASONING_PART = /^(reasoning|thinking)$/;
/** Types of part, or keys of a part without one, that hold neither words nor a call. */
const INERT_NAMES = [
  '(input_|output_)?(image|file|audio|video|document|media)([_-]?(url|file|data|id|metadata))?',
  'blob|uri|binary|inline_?data|source(-url|-document)?|search_result|container_upload|data-(?!.*(tool|call|agent)).*',
  'step-(start|finish)|redacted.*|citation.*|compaction.*|cachePoint|thought(_?signature)?|reasoningContent',
];
const INERT_PART = new RegExp(`^(${INERT_NAMES.join('|')})$`, 'i');
const TEXT_PART = /^(undefined|null|\w*text|refusal)$/;
const CALL_KEYS = ['tool_calls', 'toolCalls', 'function_call'];
/** Any other field of a reply with such a name may hold a call. */
const CALL_LIKE_KEY = /^(?!.*(ids?|count)$).*(tool|function|invocation|calls$|^(actions?|call|commands?|steps)$)/i;
const DEFINITION_KEYS = ['description', 'parameters', 'input_schema'];
const FINISH_KEYS = ['finish_reason', 'stop_reason', 'finishReason', 'stopReason'];
const ID_KEYS = ['tool_call_id', 'toolCallId', 'tool_use_id', 'toolUseId', 'call_id', 'id'];
const NAME_KEYS = ['function_name', 'toolName', 'tool_name', 'name', 'function'];

/** A message, or an item of OpenAI's Responses API, which has no role. */
export function isMessage(value: Loose): boolean {
  if (!isObject(value)) return false;
  const type = String(value.type);
  const isItem = [CALL_PART, RESULT_PART, REASONING_PART].some((part) => part.test(type));
  return typeof value.role === 'string' || isItem || fromLangChain(value) !== undefined;
}

/** A call that stands among a message's parts with no type of a part. */
export function isCall(value: Loose): boolean {
  const { function: called, toolCallId, toolName, type } = objectOf(value);
  return 'arguments' in objectOf(called) || Boolean(toolCallId && toolName && !type);
}

/** Rewrites the messages of frameworks as chat messages, of which each is one turn. */
export function plainMessages(messages: Loose): Json[] {
  return listOf(decoded(messages)).flatMap((item): Json[] => fromUiMessage(item) ?? [fromLangChain(item) ?? item]);
}

/** Reads messages of OpenAI, Anthropic, Bedrock, Gemini, the AI SDK, LangChain, OpenInference and the GenAI conventions. */
export function turnsOf(messages: Loose, usualRole: Turn['role']): Turn[] {
  const turns = plainMessages(messages).map((item) => turnOf(item, usualRole));
  return turns.map((turn, index) => {
    if (turn.role !== 'user' || turns[index - 1]?.role !== 'assistant' || !looksLikeResult(turn.text)) return turn;
    return { ...turn, role: 'tool', text: '', results: [resultOf({ content: turn.text })] };
  });
}

/** Two items of one reply, as the Responses API spells it. */
export function joined(first: Turn, second: Turn): Turn {
  return {
    role: first.role,
    text: [first.text, second.text].filter(Boolean).join('\n'),
    reasoning: [first.reasoning, second.reasoning].filter(Boolean).join('\n'),
    calls: [...first.calls, ...second.calls],
    results: [...first.results, ...second.results],
    hasUnreadPart: first.hasUnreadPart || second.hasUnreadPart,
    endsInCall: first.endsInCall || second.endsInCall,
  };
}

function turnOf(item: Json, usualRole: Turn['role']): Turn {
  const outer = isObject(item) ? item : { content: item };
  const message = isObject(outer.message) ? outer.message : outer;
  const isBarePart = message.role === undefined && isMessage(message);
  const named = isBarePart ? 'assistant' : roleOf(message);
  const role = named ?? usualRole;
  const turn: Turn = { role, text: '', reasoning: stringOf(message.reasoning_content) ?? '', calls: [], results: [] };
  const content = isBarePart ? message : pick(message, 'parts', 'content', 'contents', 'refusal');
  for (const part of partsOf(content)) addPart(turn, part);
  const fields = { ...objectOf(message.additional_kwargs), ...message };
  const calls = CALL_KEYS.flatMap((key) => listOf(decoded(fields[key])));
  turn.calls.push(...calls.map(callOf).filter(({ id }) => !id || !turn.calls.some((call) => call.id === id)));
  if (/tool|function/i.test(String(pick(fields, ...FINISH_KEYS)))) turn.endsInCall = true;
  if (!named && message.role) turn.hasUnreadPart = true;
  if (role === 'assistant' && !isBarePart && turn.calls.length === 0 && mayHoldCall(fields)) turn.hasUnreadPart = true;
  if (role === 'tool' && turn.results.length === 0) return { ...turn, text: '', results: [resultOf(message)] };
  return isBarePart && turn.results.length > 0 ? { ...turn, role: 'tool' } : turn;
}

function mayHoldCall(fields: JsonObject): boolean {
  const isFilled = (value: Json): boolean => Boolean(value) && Object.keys(value ?? {}).length > 0;
  const isDefinition = (tool: Json): boolean =>
    pick(objectOf(objectOf(tool).function ?? tool), ...DEFINITION_KEYS) !== undefined;
  const others = { ...fields, tools: listOf(fields.tools).filter((tool) => !isDefinition(tool)) };
  return (
    // In OpenAI's Harmony format, a call is a message to the tool.
    !/^(all|user|assistant)$/.test(stringOf(fields.recipient) ?? 'all') ||
    Object.entries(others).some(([key, value]) => CALL_LIKE_KEY.test(key) && isFilled(decoded(value) ?? null))
  );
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
    (pick(part, 'text', 'toolUse', 'toolResult') !== undefined ||
      part.type === 'text' ||
      isMessage(part) ||
      isCall(part));
  return Array.isArray(parts) && parts.length > 0 && parts.every(isPart) ? parts : listOf(content);
}

function addPart(turn: Turn, item: Json): void {
  const outer = isObject(item) ? item : { text: item };
  const part = objectOf(outer.message_content ?? outer);
  const type = String(part.type);
  const call = CALL_PART.test(type) || isCall(part) ? part : pick(part, 'toolUse', 'functionCall', 'function_call');
  const result = RESULT_PART.test(type) ? part : pick(part, 'toolResult', 'functionResponse', 'function_response');
  if (call) turn.calls.push(callOf(call));
  else if (result) turn.results.push(resultOf(objectOf(result)));
  else {
    const field = REASONING_PART.test(type) || part.thought === true ? 'reasoning' : 'text';
    const said = INERT_PART.test(type) ? undefined : pick(part, 'text', 'thinking', 'reasoning', 'content', 'refusal');
    const text = stringOf(said);
    if (text) turn[field] += turn[field] ? `\n${text}` : text;
    // A tool's output, and a user's object without a type, are data of any shape.
    const isPart = turn.role === 'assistant' || (turn.role === 'user' && typeof part.type === 'string');
    if (isPart && field === 'text' && !isUnderstood(part)) turn.hasUnreadPart = true;
  }
}

/** Whether a part that is no call, result or reasoning is known to be words or media. */
function isUnderstood(part: JsonObject): boolean {
  const type = String(part.type);
  if (!TEXT_PART.test(type)) return INERT_PART.test(type);
  if (part.type || typeof pick(part, 'text', 'content', 'refusal') === 'string') return true;
  return Object.entries(part).every(([key, value]) => value === null || key === 'text' || INERT_PART.test(key));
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
  const output = pick(
    part,
    'result',
    'response',
    'server_tool_call_response',
    'output',
    'content',
    'contents',
    'error',
  );
  // The AI SDK wraps an output as { type: 'json', value }.
  const wrapper = isObject(output) && typeof output.type === 'string' && 'value' in output ? output : undefined;
  const flagged = pick(part, 'is_error', 'isError') === true || part.status === 'error' || Boolean(part.error);
  return {
    id: stringOf(pick(part, ...ID_KEYS)),
    name: stringOf(pick(part, ...NAME_KEYS)),
    text: stringOf(objectOf(part.error).message) ?? resultText(wrapper ? wrapper.value : output),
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
