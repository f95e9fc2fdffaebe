import { join } from 'node:path';
import { Collection } from '../../core/importers/traces/collect.ts';
import { observe } from '../../core/importers/traces/readers/registry.ts';
import { Spill } from '../../core/importers/traces/spill.ts';
import { folderOf } from '../support/cli.ts';

/** What `ingest` finds in files, short of storing and grading it. */
export async function readFiles(paths) {
  const spill = new Spill();
  try {
    const collection = new Collection(spill);
    await collection.read(paths);
    const found = [...collection.traces.values()];
    const traces = found.filter((trace) => trace.showsAgent).map(({ position }) => observe(spill.read(position)));
    return { traces, found: found.length, problems: collection.problems, duplicates: collection.duplicates };
  } finally {
    spill[Symbol.dispose]();
  }
}

export function readContents(files) {
  const folder = folderOf(files);
  return readFiles(Object.keys(files).map((name) => join(folder, name)));
}

const attributesOf = (fields) =>
  Object.entries(fields).map(([key, value]) => ({
    key,
    value:
      typeof value === 'number'
        ? { intValue: `${value}` }
        : { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
  }));

/** A span that starts `at` seconds into its trace and lasts one. */
export function span(at, attributes, { events = {}, ...more } = {}) {
  return {
    traceId: 'ab'.repeat(16),
    spanId: `${at + 1}`.padStart(16, '0'),
    name: 'span',
    startTimeUnixNano: `${1_700_000_000 + at}000000000`,
    endTimeUnixNano: `${1_700_000_001 + at}000000000`,
    attributes: attributesOf(attributes),
    events: Object.entries(events).map(([name, fields]) => ({ name, attributes: attributesOf(fields) })),
    ...more,
  };
}

export const otlp = (spans) => ({ resourceSpans: [{ resource: {}, scopeSpans: [{ spans }] }] });
