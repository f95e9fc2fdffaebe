import { isObject, type Json, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import { decoded, pick, stringOf } from '../loose.ts';
import { fromLangChain } from '../messages/langchain.ts';
import { argumentsIn, resultText, type SeenCall, type SeenResult, turnsOf } from '../messages/turns.ts';
import type { Span } from './span.ts';
import { TOOL_NAME_KEYS } from './span-kinds.ts';

const ID_KEYS = ['gen_ai.tool.call.id', 'ai.toolCall.id', 'tool_call.id', 'tool.id'];
const INPUT_KEYS = [
  'gen_ai.tool.call.arguments',
  'gen_ai.tool.arguments',
  'ai.toolCall.args',
  'ai.toolCall.input',
  'tool_arguments',
  'gcp.vertex.agent.tool_call_args',
  'input.value',
  'traceloop.entity.input',
];
const OUTPUT_KEYS = [
  'gen_ai.tool.call.result',
  'ai.toolCall.result',
  'ai.toolCall.output',
  'tool_response',
  'gcp.vertex.agent.tool_response',
  'output.value',
  'traceloop.entity.output',
];

export function callIn({ attributes, name = '' }: Span): SeenCall {
  return {
    id: stringOf(pick(attributes, ...ID_KEYS)) ?? toolMessageIn(attributes)?.id,
    name: stringOf(pick(attributes, ...TOOL_NAME_KEYS, 'traceloop.entity.name')) ?? name.replace(/^execute_tool /, ''),
    arguments: isWithheld(attributes) ? null : unwrapped(argumentsIn(pick(attributes, ...INPUT_KEYS))),
  };
}

export function resultIn({ attributes, error }: Span): Pick<SeenResult, 'text' | 'isError'> {
  const message = toolMessageIn(attributes);
  if (message) return { text: message.text, isError: message.isError || error !== undefined };
  const output = isWithheld(attributes) ? undefined : pick(attributes, ...OUTPUT_KEYS);
  // The AI SDK and OpenLLMetry write even a string result as JSON.
  const writesJson = 'ai.toolCall.name' in attributes || 'traceloop.entity.output' in attributes;
  const isQuoted = writesJson && typeof output === 'string' && output.startsWith('"');
  const text = resultText(isQuoted ? (tryParseJson(output) ?? output) : output);
  return { text: text ?? error ?? null, isError: error !== undefined };
}

/** What the span says of its tool, as one of a list of definitions. */
export function definitionIn(span: Span): JsonObject {
  const description = pick(span.attributes, 'gen_ai.tool.description', 'tool.description') ?? null;
  return { name: callIn(span).name, description, parameters: span.attributes['tool.parameters'] ?? null };
}

/** A tool of LangChain's returns the whole message that its model will get. */
function toolMessageIn(attributes: JsonObject): SeenResult | undefined {
  return turnsOf(fromLangChain(decoded(pick(attributes, ...OUTPUT_KEYS))), 'tool')[0]?.results[0];
}

/** Google ADK writes empty objects in place of content that it is told to hide. */
function isWithheld(attributes: JsonObject): boolean {
  return (
    attributes['gcp.vertex.agent.tool_call_args'] === '{}' && attributes['gcp.vertex.agent.tool_response'] === '{}'
  );
}

/** OpenLLMetry and CrewAI record their own call around the arguments. What is no object is not the arguments. */
function unwrapped(input: Json): Json {
  if (!isObject(input)) return null;
  if (isObject(input.kwargs) && Array.isArray(input.args)) return input.args.length === 0 ? input.kwargs : null;
  if (isObject(input.kwargs) && 'input_str' in input) return isObject(input.inputs) ? input.inputs : null;
  if (typeof input.tool_string !== 'string') return input;
  const [, written = ''] = input.tool_string.split('Action Input:');
  return tryParseJson(written.slice(0, written.lastIndexOf('}') + 1)) ?? null;
}
