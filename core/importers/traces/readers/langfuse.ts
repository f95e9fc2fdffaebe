import { isObject, type Json, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import { sumOf } from '../../../util/numbers.ts';
import { decoded, type Loose, listOf, numberOf, objectOf, pick, stringOf, timeOf } from '../loose.ts';
import { usageIn } from '../messages/usage.ts';
import type { Span } from '../spans/span.ts';
import { kindOf } from '../spans/span-kinds.ts';
import { spanReader } from '../spans/span-reader.ts';

/** Langfuse's types of observation, as OpenInference's kinds of span. The other types do not show the agent. */
const KINDS: Record<string, string> = {
  GENERATION: 'LLM',
  TOOL: 'TOOL',
  EMBEDDING: 'EMBEDDING',
  AGENT: 'AGENT',
  CHAIN: 'CHAIN',
};
const TYPE = /^(GENERATION|TOOL|EMBEDDING|AGENT|CHAIN|SPAN|EVENT|RETRIEVER|EVALUATOR|GUARDRAIL)$/;

/** Observations and traces, from the API, the "Download" button or an export. Exports spell keys in snake case. */
export const langfuse = spanReader(spansIn);

function spansIn(record: JsonObject): Span[] | undefined {
  const id = stringOf(record.id);
  if (!id) return undefined;
  const traceId = stringOf(pick(record, 'traceId', 'trace_id'));
  const isObservation =
    TYPE.test(typeOf(record)) || (typeOf(record) !== '' && ('startTime' in record || 'start_time' in record));
  if (traceId && isObservation) return [spanOf(record, traceId, id)];
  const isTrace = 'timestamp' in record && ['htmlPath', 'bookmarked', 'observations'].some((key) => key in record);
  if (!isTrace || 'messages' in record) return undefined;
  const whole = { name: 'trace', type: 'CHAIN', input: record.input ?? null, output: record.output ?? null };
  const observations = listOf(record.observations)
    .filter(isObject)
    .map((observation, index) => spanOf(observation, id, stringOf(observation.id) ?? `observation ${index}`));
  return [spanOf(whole, id, `trace ${id}`), ...observations];
}

function typeOf(record: JsonObject): string {
  return stringOf(record.type)?.trim().toUpperCase() ?? '';
}

function spanOf(record: JsonObject, traceId: string, id: string): Span {
  const parent = stringOf(pick(record, 'parentObservationId', 'parent_observation_id'));
  const span: Span = {
    traceId,
    id,
    parent,
    name: stringOf(record.name) ?? '',
    start: timeOf(pick(record, 'startTime', 'start_time')),
    end: timeOf(pick(record, 'endTime', 'end_time')),
    error:
      record.level === 'ERROR'
        ? (stringOf(pick(record, 'statusMessage', 'status_message')) ?? 'The observation has the level ERROR')
        : undefined,
    isOfUnknownKind: !TYPE.test(typeOf(record)),
    // An observation that came by OpenTelemetry keeps its span's attributes.
    attributes: { ...objectOf(decoded(objectOf(decoded(record.metadata)).attributes)) },
    events: [],
  };
  const kind = KINDS[typeOf(record)] ?? (parent || kindOf(span) !== 'other' ? undefined : 'CHAIN');
  const details = objectOf(decoded(pick(record, 'costDetails', 'cost_details')));
  const own: Record<string, Loose> = {
    'openinference.span.kind': kind,
    'llm.model_name': kind === 'LLM' || kind === 'EMBEDDING' ? pick(record, 'model', 'provided_model_name') : undefined,
    'llm.cost.total': numberOf(details.total ?? pick(record, 'calculatedTotalCost', 'totalCost')) || undefined,
    'output.value': unquoted(record.output),
    ...inputOf(unquoted(record.input)),
    ...(usageIn(span.attributes) ? {} : usageOf(record)),
  };
  for (const [key, value] of Object.entries(own)) if (value !== undefined) span.attributes[key] ??= value;
  return span;
}

/** Downloads hold inputs and outputs as JSON text, even those that are text themselves. */
function unquoted(value: Loose): Loose {
  return decoded(typeof value === 'string' && value.startsWith('"') ? (tryParseJson(value) ?? value) : value);
}

/** Langfuse's handler for LangChain lists the tools on offer as messages of the role `tool`. */
function inputOf(input: Loose): Record<string, Loose> {
  const isDefinition = (message: Json): boolean => {
    const { role, content, tool_call_id } = objectOf(message);
    const definition = objectOf(content);
    return (
      role === 'tool' && !tool_call_id && ['function', 'input_schema', 'parameters'].some((key) => key in definition)
    );
  };
  if (!Array.isArray(input) || !input.some(isDefinition)) return { 'input.value': input };
  return {
    'input.value': input.filter((message) => !isDefinition(message)),
    'gen_ai.tool.definitions': input.filter(isDefinition).map((message) => objectOf(message).content ?? null),
  };
}

/** Langfuse keeps cached and reasoning tokens apart from `input` and `output`. Its total tells where a client did not. */
function usageOf(record: JsonObject): Record<string, Loose> {
  const details = objectOf(decoded(pick(record, 'usageDetails', 'usage_details')));
  const counts = Object.keys(details).length > 0 ? details : objectOf(record.usage);
  const sum = (names: RegExp): number =>
    sumOf(Object.entries(counts), ([name, count]) => (names.test(name) ? (numberOf(count) ?? 0) : 0));
  const [input, output] = [sum(/^(input|cache_)/), sum(/^(output|thoughts)/)];
  const countsTwice = input + output > (numberOf(counts.total) ?? Infinity);
  return {
    prompt_tokens: (countsTwice ? counts.input : input) || record.promptTokens,
    completion_tokens: (countsTwice ? counts.output : output) || record.completionTokens,
    cached_tokens: sum(/cache_read|cached/),
    cache_write_tokens: sum(/cache_(creation|write)/),
    reasoning_tokens: sum(/reasoning|thoughts/),
  };
}
