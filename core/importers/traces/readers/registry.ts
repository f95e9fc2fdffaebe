import type { Json } from '../../../schemas/json.ts';
import { listOf, objectOf, pick, stringOf } from '../loose.ts';
import { type Observed, withUnseenCalls } from '../trace-builder.ts';
import { atif } from './atif.ts';
import { chat } from './chat.ts';
import { claudeCode } from './claude-code.ts';
import { codex } from './codex.ts';
import { inspect } from './inspect.ts';
import { jaeger } from './jaeger.ts';
import { langfuse } from './langfuse.ts';
import { langsmith } from './langsmith.ts';
import { otlp } from './otlp.ts';
import type { FileState, Part, Reader } from './reader.ts';
import { sweAgent } from './swe-agent.ts';

/** The first that knows a value reads it. Chat is last, because records of the other formats hold messages too. */
const READERS: Reader<unknown>[] = [
  otlp,
  jaeger,
  langfuse,
  langsmith,
  claudeCode,
  codex,
  inspect,
  sweAgent,
  atif,
  chat,
];

/** What waits in the spill: a part with the index of its reader, or the mark of a line that could not be read. */
export type TraceRecord = { reader: number; value: unknown } | { isGap: true };
export type FoundRecord = ({ type: 'part'; reader: number } & Part<unknown>) | Unreadable;

export interface Unreadable {
  type: 'unreadable';
  reason: string;
  /** The traces that may have lost a part with it: those that it names, or all of its file's. */
  gapIn?: string[] | 'file';
}

/** The lists of OTLP's envelope, as JSON and as protobuf spell them. */
export const OTLP_LIST =
  /^((resource|scope|instrumentation_?library)_?(spans|logs|metrics)|batches|spans|log_?records)$/i;
/** Keys under which exports keep their records. */
export const WRAPPER = /^(data|traces?|trajectories|conversations|records|items|results|observations|runs|samples)$/;

const UNKNOWN = 'It is not OTLP, ATIF, a list of chat messages or another format that docs/production.md lists';

/** The records in a JSON value, however they are wrapped. */
export function* recordsIn(value: Json, file: FileState): Generator<FoundRecord> {
  for (const [reader, { partsIn }] of READERS.entries()) {
    const parts = partsIn(value, file);
    if (!parts) continue;
    for (const part of parts) yield { type: 'part', reader, ...part };
    return;
  }
  if (Array.isArray(value)) {
    for (const item of value) yield* recordsIn(item, file);
    return;
  }
  const inner = Object.entries(objectOf(value)).filter(
    ([key, item]) => (OTLP_LIST.test(key) || WRAPPER.test(key)) && typeof item === 'object',
  );
  if (inner.length === 0) {
    const traceId = stringOf(pick(objectOf(value), 'traceId', 'traceID', 'trace_id'));
    yield { type: 'unreadable', reason: UNKNOWN, ...(traceId && { gapIn: [traceId] }) };
  }
  for (const [key, items] of inner) {
    for (const item of listOf(items)) yield* recordsUnder(key, item, file);
  }
}

export function* recordsUnder(key: string, item: Json, file: FileState): Generator<FoundRecord> {
  // Langfuse may give only the ids of a trace's observations.
  if (key === 'observations' && typeof item === 'string') return;
  for (const record of recordsIn(item, file)) {
    if (record.type === 'unreadable' && key === 'observations') yield { gapIn: 'file', ...record };
    else if (record.type !== 'unreadable' || record.reason !== UNKNOWN || !OTLP_LIST.test(key)) yield record;
    // An empty scope, a metric and a log line outside any trace are sound, and of no use here.
    else if (key === 'spans') yield { ...record, reason: 'A span lacks its traceId or spanId' };
  }
}

/** Takes the records of one trace. Spans may come from several readers, which then share their `read`. */
export function observe(records: readonly TraceRecord[]): Observed {
  const parts = records.filter((record) => 'reader' in record);
  const read = READERS[parts[0]?.reader ?? -1]?.read;
  if (!read) throw new Error('It holds no record');
  const values = parts.filter(({ reader }) => READERS[reader]?.read === read).map(({ value }) => value);
  return values.length < records.length ? withUnseenCalls(read(values)) : read(values);
}
