import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { appendResults, keepAppending } from '../../api/run/results-file.ts';
import { pendingResult } from '../../core/schemas/plan.ts';
import { folderOf } from '../support/cli.ts';
import { until } from './support.ts';

vi.mock('node:timers/promises', { spy: true });

function resultOf(run_id, task_id, status = 'passed', timestamp = '2026-01-01T00:00:00.000Z') {
  return { ...pendingResult({ run_id }, { task: { task_id }, version: { name: 'v' }, trial: 0 }), status, timestamp };
}

const lineOf = (...args) => `${JSON.stringify(resultOf(...args))}\n`;

function fileOf(content) {
  const path = join(folderOf({ 'results/results.jsonl': content }), 'results/results.jsonl');
  function append(run_id, results) {
    const entries = { readRun: () => results.map((result) => [{ result }]) };
    return appendResults({ entries }, { run_id, suite: { results_file: path } });
  }
  return { append, read: () => readFileSync(path, 'utf8') };
}

const [first, second] = [lineOf('r', 'a'), lineOf('r', 'b', 'failed')];
const other = lineOf('other', 'r');

test.each([
  ['an empty file', '', first + second],
  ["another run's line that names this one", other, other + first + second],
  ['a line that is there', first, first + second],
  ['a torn line', first + second.slice(0, 90), first + second],
  ['a line torn at its start', `${first}{"for`, first + second],
  ['a whole line with no break', first.trimEnd(), first + second],
  ["a user's own last words", 'my notes', `my notes\n${first}${second}`],
  ['a byte-order mark and CRLF', `\ufeff${first.trimEnd()}\r\n`, `\ufeff${first.trimEnd()}\r\n${second}`],
  [
    'the same id from an earlier store',
    lineOf('r', 'a', 'passed', '2020'),
    lineOf('r', 'a', 'passed', '2020') + first + second,
  ],
])('after %s, each scored trial is there once', async (_, before, after) => {
  const file = fileOf(before);
  const results = [
    resultOf('r', 'a'),
    resultOf('r', 'b', 'failed'),
    resultOf('r', 'c', 'errored'),
    resultOf('r', 'd', 'pending'),
  ];
  await file.append('r', results);
  await file.append('r', results);
  expect(file.read()).toBe(after);
});

test('while a run goes on, it is read again only once a trial has ended', async () => {
  const realSleep = (await vi.importActual('node:timers/promises')).setTimeout;
  vi.mocked(sleep).mockImplementation((_ms, ...rest) => realSleep(1, ...rest));
  using _restoring = { [Symbol.dispose]: () => vi.mocked(sleep).mockReset() };
  const run = { run_id: 'r', tasks: [], suite: { results_file: join(folderOf(), 'results/results.jsonl') } };
  const readRun = vi.fn(() => []);
  const countEnded = vi.fn(() => 1);
  const stopping = new AbortController();
  using _stopping = { [Symbol.dispose]: () => stopping.abort() };
  keepAppending({ entries: { readRun } }, run, countEnded, stopping.signal);
  await until(() => countEnded.mock.calls.length > 5);
  expect(readRun).toHaveBeenCalledTimes(1);
  countEnded.mockReturnValue(2);
  await until(() => readRun.mock.calls.length === 2);
});

test('commands that add at once, to a file larger than one read, add each line once', async () => {
  const tasks = Array.from({ length: 8_000 }, (_, n) => `t${n}`);
  const file = fileOf(
    tasks
      .slice(0, -20)
      .map((id) => lineOf('r', id))
      .join(''),
  );
  const results = (runId, ids) => ids.map((id) => resultOf(runId, id));
  await Promise.all([
    file.append('r', results('r', tasks)),
    file.append('s', results('s', ['x'])),
    file.append('r', results('r', tasks)),
  ]);
  const lines = file.read().trimEnd().split('\n');
  expect([lines.length, new Set(lines).size]).toEqual([8_001, 8_001]);
});
