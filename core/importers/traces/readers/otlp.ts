import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { decoded, type Loose, listOf, numberOf, objectOf, pick, stringOf, timeOf } from '../loose.ts';
import { errorOf, type Span } from '../spans/span.ts';
import { spanReader } from '../spans/span-reader.ts';

/** OpenTelemetry's spans and log records, as OTLP or as the SDKs' console exporters write them. */
export const otlp = spanReader((record) => {
  const span = spanOf(record);
  return span && [span];
});

/** Undefined where the record is neither a span nor a log record of one. */
function spanOf(record: JsonObject): Span | undefined {
  const ids = { ...objectOf(record.context), ...record };
  const traceId = idOf(pick(ids, 'traceId', 'trace_id'));
  const id = idOf(pick(ids, 'spanId', 'span_id'));
  if (!traceId || !id) return undefined;
  const attributes = attributesOf(record.attributes);
  if (record.name === undefined && ('body' in record || 'eventName' in record)) {
    const name = String(pick(record, 'eventName', 'event_name') ?? attributes['event.name']);
    const fields = { ...attributes, ...objectOf(decoded(plainValue(record.body))) };
    return { traceId, id, attributes: {}, events: [{ name, fields }] };
  }
  const events = listOf(record.events)
    .map(objectOf)
    .map((event) => ({ name: String(event.name), fields: attributesOf(event.attributes) }));
  return {
    traceId,
    id,
    parent: idOf(pick(record, 'parentSpanId', 'parent_span_id', 'parent_id')),
    name: stringOf(record.name) ?? '',
    start: spanTime(record, 'start'),
    end: spanTime(record, 'end'),
    error: errorOf(objectOf(record.status), attributes, events),
    attributes,
    events,
  };
}

function spanTime(record: JsonObject, edge: 'start' | 'end'): number | undefined {
  const nanoseconds = numberOf(pick(record, `${edge}TimeUnixNano`, `${edge}_time_unix_nano`));
  if (nanoseconds === undefined) return timeOf(pick(record, `${edge}_time`, `${edge}Time`));
  return nanoseconds < 1e20 ? nanoseconds / 1e6 : undefined;
}

/** OTLP asks for hexadecimal, but generic protobuf encoders write base64. */
function idOf(value: Loose): string | undefined {
  const id = stringOf(value);
  if (id !== undefined && /^([\w+/]{11}=|[\w+/]{22}==)$/.test(id)) return Buffer.from(id, 'base64').toString('hex');
  return id?.replace(/^(?:0x)?([\da-f]+)$/i, (_id, digits: string) => digits.toLowerCase());
}

function attributesOf(attributes: Loose): JsonObject {
  const entries: [string, Json][] = Array.isArray(attributes)
    ? attributes.map(objectOf).map(({ key, value }) => [String(key), plainValue(value)])
    : Object.entries(objectOf(attributes));
  // OpenInference writes this in place of content that it is told to hide.
  return Object.fromEntries(entries.filter(([, value]) => value !== '__REDACTED__'));
}

function plainValue(value: Loose): Json {
  if (!isObject(value)) return value ?? null;
  const [kind = '', inner = null] = Object.entries(value)[0] ?? [];
  if (/^array_?value$/i.test(kind)) return listOf(objectOf(inner).values).map(plainValue);
  if (/^kvlist_?value$/i.test(kind)) return attributesOf(objectOf(inner).values);
  if (/^int_?value$/i.test(kind)) return Number(inner);
  return kind === '' || /^[a-z]+_?value$/i.test(kind) ? inner : value;
}
