import { createWriteStream, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { DEFAULT_SAMPLE } from '../../core/importers/traces/select.ts';
import { otlp, span } from '../production/support.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { row, timed, watchPeakMemory } from './support.ts';

/** Each is some 10 KB, in three spans. */
const TRACES = Number(process.env.PASSK_BENCH_TRACES ?? 100_000);
const TEXT = 'The quick brown fox. '.repeat(205);
const model = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o', 'gen_ai.usage.input_tokens': 900 };
const SPANS = [
  span(0, { ...model, 'gen_ai.prompt.0.content': TEXT, 'gen_ai.completion.0.tool_calls.0.name': 'search' }),
  span(1, { 'gen_ai.tool.name': 'search', 'gen_ai.tool.call.arguments': '{}', 'gen_ai.tool.call.result': TEXT }),
  span(2, { ...model, 'gen_ai.completion.0.content': 'Done.' }),
];

/** A trace's spans lie a third of the file apart, so that none is whole before the end. */
function* requests() {
  for (const template of SPANS) {
    for (let index = 0; index < TRACES; index++) yield otlp([{ ...template, traceId: `${index}`.padStart(32, '0') }]);
  }
}

const LAYOUTS = {
  *'JSON lines'() {
    for (const request of requests()) yield `${JSON.stringify(request)}\n`;
  },
  *'one JSON document'() {
    yield '{"resourceSpans":[{}';
    for (const { resourceSpans } of requests()) yield `,${JSON.stringify(resourceSpans[0])}`;
    yield ']}';
  },
};

async function ingestOnce(file, suite, sample) {
  const { child, ended } = createCli().start(['ingest', file, '--suite', suite, '--sample', sample, '--json']);
  const peak = watchPeakMemory(child);
  const { value, seconds } = await timed(() => ended);
  if (value.status !== 0 || JSON.parse(value.stdout).trials.passed !== sample) throw new Error(value.stderr);
  return { seconds, megabytes: peak() };
}

export default async function* ingest() {
  const suite = folderOf({ 'config.json': { defaults: { constraints: { must_call: ['search'] } } } });
  const file = join(folderOf(), 'traces.json');
  for (const [layout, sample] of [
    ['one JSON document', Math.min(TRACES, 1_000)],
    ['JSON lines', Math.min(TRACES, DEFAULT_SAMPLE)],
  ]) {
    await pipeline(LAYOUTS[layout], createWriteStream(file));
    const name = `Ingesting ${Math.round(statSync(file).size / 1e6)} MB as ${layout}, grading ${sample} of ${TRACES} traces`;
    const { seconds, megabytes } = await ingestOnce(file, suite, sample).finally(() => rmSync(file));
    yield row(name, `${megabytes} MB, ${seconds.toFixed(0)} s`, 'under 500 MB', megabytes < 500);
  }
}
