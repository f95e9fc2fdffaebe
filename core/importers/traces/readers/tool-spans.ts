import { isObject, type Json, tryParseJson } from '../../../schemas/json.ts';
import { pick, stringOf } from './loose.ts';
import { TOOL_NAME_KEYS } from './span-kinds.ts';
import type { Span } from './spans.ts';
import { argumentsIn, resultText, type SeenCall, type SeenResult } from './turns.ts';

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
    id: stringOf(pick(attributes, ...ID_KEYS)),
    name: stringOf(pick(attributes, ...TOOL_NAME_KEYS, 'traceloop.entity.name')) ?? name.replace(/^execute_tool /, ''),
    arguments: unwrapped(argumentsIn(pick(attributes, ...INPUT_KEYS))),
  };
}

export function resultIn({ attributes, error }: Span): Pick<SeenResult, 'text' | 'isError'> {
  const output = pick(attributes, ...OUTPUT_KEYS);
  // The AI SDK and OpenLLMetry write even a string result as JSON.
  const writesJson = 'ai.toolCall.name' in attributes || 'traceloop.entity.output' in attributes;
  const isQuoted = writesJson && typeof output === 'string' && output.startsWith('"');
  const text = resultText(isQuoted ? (tryParseJson(output) ?? output) : output);
  return { text: text ?? error ?? null, isError: error !== undefined };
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
