import type { JsonObject } from '../../../schemas/json.ts';
import { type Loose, listOf, numberOf, objectOf, pick, stringOf } from '../loose.ts';
import { errorOf, type Span } from '../spans/span.ts';
import { spanReader } from '../spans/span-reader.ts';

/** The JSON of Jaeger's query API and of its "Download" button. Times are in microseconds. */
export const jaeger = spanReader((record): Span[] | undefined => {
  const [traceId, id] = [stringOf(record.traceID), stringOf(record.spanID)];
  if (!traceId || !id) return undefined;
  const attributes = tagsOf(record.tags);
  const events = listOf(record.logs).map((log) => {
    const fields = tagsOf(objectOf(log).fields);
    return { name: String(fields.event), fields };
  });
  const references = listOf(record.references).map(objectOf);
  const parent = references.find(({ refType }) => refType === 'CHILD_OF') ?? references[0];
  const [start, duration] = [numberOf(record.startTime), numberOf(record.duration)];
  const status = {
    code: String(attributes.error) === 'true' ? 'error' : (attributes['otel.status_code'] ?? null),
    message: pick(attributes, 'otel.status_description') ?? null,
  };
  return [
    {
      traceId,
      id,
      parent: stringOf(parent?.spanID ?? record.parentSpanID),
      name: stringOf(record.operationName) ?? '',
      start: start && start / 1000,
      end: start && duration !== undefined ? (start + duration) / 1000 : undefined,
      error: errorOf(status, attributes, events),
      attributes,
      events,
    },
  ];
});

function tagsOf(tags: Loose): JsonObject {
  return Object.fromEntries(listOf(tags).map((tag) => [String(objectOf(tag).key), objectOf(tag).value ?? null]));
}
