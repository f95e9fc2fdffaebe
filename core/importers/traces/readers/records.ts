import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { isAtif, readAtif } from './atif.ts';
import { messagesIn, readChat } from './chat.ts';
import { listOf, objectOf } from './loose.ts';
import { readSpans, showsAgent } from './otlp.ts';
import { type Span, spanOf } from './spans.ts';
import type { Observed } from './trace-builder.ts';
import { turnsOf } from './turns.ts';

export type TraceRecord =
  { type: 'span'; span: Span } | { type: 'atif'; value: JsonObject } | { type: 'chat'; value: Json };
export type FoundRecord = TraceRecord | { type: 'unreadable'; reason: string };

/** The lists of OTLP's envelope, as JSON and as protobuf spell them. */
export const OTLP_LIST =
  /^((resource|scope|instrumentation_?library)_?(spans|logs|metrics)|batches|spans|log_?records)$/i;
/** Keys under which exports keep their records. */
export const WRAPPER = /^(data|traces|trajectories|conversations|records|items|results)$/;

const UNKNOWN = 'It is not OTLP, ATIF or a list of chat messages';

/** The records in a JSON value, however they are wrapped. */
export function* recordsIn(value: Json): Generator<FoundRecord> {
  const span = isObject(value) ? spanOf(value) : undefined;
  if (span) yield { type: 'span', span };
  else if (isAtif(value)) yield { type: 'atif', value };
  else if (messagesIn(value)) yield { type: 'chat', value };
  else if (Array.isArray(value)) for (const item of value) yield* recordsIn(item);
  else {
    const inner = Object.entries(objectOf(value)).filter(
      ([key, item]) => (OTLP_LIST.test(key) || WRAPPER.test(key)) && typeof item === 'object',
    );
    if (inner.length === 0) yield { type: 'unreadable', reason: UNKNOWN };
    for (const [key, items] of inner) {
      for (const item of listOf(items)) yield* recordsUnder(key, item);
    }
  }
}

export function* recordsUnder(key: string, item: Json): Generator<FoundRecord> {
  for (const record of recordsIn(item)) {
    if (record.type !== 'unreadable' || record.reason !== UNKNOWN || !OTLP_LIST.test(key)) yield record;
    // An empty scope, a metric and a log line outside any trace are sound, and of no use here.
    else if (key === 'spans') yield { type: 'unreadable', reason: 'A span lacks its traceId or spanId' };
  }
}

/** Telemetry also holds health checks, embeddings and the like. Graded, they would pass and raise every rate. */
export function holdsAgent(record: TraceRecord): boolean {
  if (record.type === 'span') return showsAgent(record.span);
  if (record.type === 'chat') return turnsOf(messagesIn(record.value), 'user').some(({ role }) => role === 'assistant');
  return listOf(record.value.steps).some((step) => /^(agent|assistant)$/i.test(String(objectOf(step).source)));
}

/** `records` are the spans of one trace, or the one record that holds a whole trace. */
export function observe(records: readonly TraceRecord[]): Observed {
  const [first] = records;
  if (first?.type === 'atif') return readAtif(first.value);
  if (first?.type === 'chat') return readChat(first.value);
  return readSpans(records.flatMap((record) => (record.type === 'span' ? record.span : [])));
}
