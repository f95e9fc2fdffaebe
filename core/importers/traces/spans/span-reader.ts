import { isObject, type JsonObject } from '../../../schemas/json.ts';
import type { Reader } from '../readers/reader.ts';
import { readSpans, showsAgent } from './read-spans.ts';
import type { Span } from './span.ts';

/** Makes the reader of a format whose records are spans. `spansIn` gives undefined for a record of another format. */
export function spanReader(spansIn: (record: JsonObject) => Span[] | undefined): Reader<Span> {
  return {
    partsIn: (value) =>
      (isObject(value) ? spansIn(value) : undefined)?.map((span) => ({
        traceId: span.traceId,
        showsAgent: showsAgent(span),
        value: span,
      })),
    read: readSpans,
  };
}
