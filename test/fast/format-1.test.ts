import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseBaseline } from '../../core/report/baseline.ts';
import { calibrationSchema } from '../../core/schemas/calibration.ts';
import { fingerprintOf } from '../../core/schemas/fingerprint.ts';
import { pushedSuiteSchema } from '../../core/schemas/pushed.ts';
import { resultSchema } from '../../core/schemas/result.ts';
import { controlSchema, runSchema } from '../../core/schemas/run.ts';
import { suiteSchema } from '../../core/schemas/suite.ts';
import { traceSchema } from '../../core/schemas/trace.ts';
import { gradeSchema, journalSchema, trialRecordSchema } from '../../core/schemas/trial-records.ts';
import { loadSuite } from '../../core/suite/load.ts';
import { format1 } from '../support/format-1.ts';

test.each([
  [/^suites\//, suiteSchema],
  [/^pushed\//, pushedSuiteSchema],
  [/^calibrations\//, calibrationSchema],
  [/\/run\.json$/, runSchema],
  [/\/control\.json$/, controlSchema],
  [/\/traces\//, traceSchema],
  [/\.record\.json$/, trialRecordSchema],
  [/\.grade\.json$/, gradeSchema],
  [/\.journal\.json$/, journalSchema],
])('every document under %s opens whole', (pattern, schema) => {
  const documents = [...format1.bucket].filter(([key]) => pattern.test(key)).map(([, data]) => JSON.parse(data));
  expect(documents).not.toEqual([]);
  for (const document of documents) expect(schema.parse(document)).toMatchObject(document);
});

test('baseline.json and results.jsonl open whole', () => {
  const bytes = readFileSync(join(format1.suite, 'baseline.json'));
  expect(parseBaseline(bytes, 'baseline.json')).toMatchObject(JSON.parse(bytes));
  const lines = readFileSync(join(format1.suite, 'results/results.jsonl'), 'utf8').trim().split('\n');
  const results = lines.map((line) => JSON.parse(line));
  expect(results.map((result) => resultSchema.parse(result))).toMatchObject(results);
});

test('an unchanged task keeps its fingerprint, so a pinned baseline still applies', async () => {
  const { suite } = await loadSuite(format1.suite);
  const { tasks } = JSON.parse(format1.bucket.get('runs/stored-a/run.json'));
  expect(Object.fromEntries(suite.tasks.map((task) => [task.task_id, fingerprintOf(task)]))).toEqual(
    Object.fromEntries(tasks.map((task) => [task.task_id, task.fingerprint])),
  );
});
