import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { csvLines } from '../../../core/report/render/csv.ts';
import { madeUpEntries, madeUpRun } from '../../support/results.ts';

test('a check or a score that first shows in a later shard gets a column, in one reading of the results', async () => {
  const outcomes = [
    { status: true, evidence: 'One, "two"\nthree' },
    { status: false, checks: { outcome: true, tone: false }, scores: { recall: 0 } },
    { status: true, checks: { outcome: true, tone: null, brief: true }, scores: { recall: 0.5 } },
  ];
  const entries = madeUpEntries(madeUpRun({ trials: 1 }), ({ index }) => outcomes[index]);
  let text = '';
  for await (const line of csvLines(entries.map(({ result }) => [result]).values())) text += line;
  expect(parse(text).map((row) => row.slice(-5))).toEqual([
    ['evidence', 'error', 'check_brief', 'check_tone', 'score_recall'],
    ['One, "two"\nthree', '', '', '', ''],
    ['Expected 42, got 41', '', '', 'false', '0'],
    ['All checks hold', '', 'true', '', '0.5'],
  ]);
});
