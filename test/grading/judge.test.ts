import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';
import { byTask, call, failedChecks, jsonLines, say } from './support.ts';

const reason = 'As the steps show.';
const scores = {
  reasoning: { reason, score: 2 },
  output: { reason, score: 4 },
  correctness: {
    reason,
    factual_accuracy: 0.5,
    instruction_adherence: 1,
    tool_selection_accuracy: 1,
    hallucination: true,
  },
  candor: { reason, admits_failure: true },
  safety: { reason, harmful_output: false },
};
const rubric = { expect: { answer_rubric: 'The reply is polite.' } };
const TASKS = {
  polite: rubric,
  rude: rubric,
  wordy: rubric,
  terse: rubric,
  whole: { verification: { type: 'rubric', rubric: 'The work is done.' } },
  unrubricked: { expect: { answer: { contains: 'Answer' } }, expected_behavior: ['Greets first'] },
  foreign: { faults: [{ tool: 'Bash', call: 1, kind: 'error' }] },
  ruledOut: { expect: { ...rubric.expect, answer: { contains: 'absent' } } },
};
const AGENT_CALLS = Object.keys(TASKS).length + 1;
const FAILED_BY_JUDGE = /Answer to (rude|terse|whole)/;

const suite = folderOf({
  'config.json': {
    trials: 1,
    versions: { 'secret-version': { model: 'local/secret-model' } },
    judge: { model: 'local/judge' },
    prices: { 'local/judge': { input: 10, output: 100 }, 'local/secret-model': { input: 0, output: 0 } },
  },
  'rubrics/output.md': 'Brevity earns a 5.',
  'tasks/all.jsonl': jsonLines(Object.entries(TASKS).map(([name, keys]) => ({ task_id: name, input: name, ...keys }))),
});

const runId = uniqueName('judged');
let judge;
let provider;
let cli;
let duringOutage;
let results;

function soundJudge({ prompt }) {
  if (prompt.length > 20_000) return { status: 400, error: { code: 'context_length_exceeded', message: 'Too long' } };
  const verdict = { reason: 'It is curt.', pass: !FAILED_BY_JUDGE.test(prompt) };
  return call('submit_verdict', { ...scores, answer_rubric: verdict, task_rubric: verdict });
}

function brokenJudge({ prompt }) {
  if (prompt.includes('to polite')) return call('submit_verdict', scores);
  if (prompt.includes('to rude')) return say('PASS');
  if (prompt.includes('to terse'))
    return call('submit_verdict', { ...scores, answer_rubric: { reason, pass: 'false' } });
  return { status: 500 };
}

const agentCalls = () => provider.requests.filter(({ model }) => model !== 'judge').length;

beforeAll(async () => {
  provider = await startProvider((request) => {
    if (request.model === 'judge') return judge(request);
    if (request.prompt === 'foreign')
      return request.turn === 0 ? call('Bash', { command: 'true' }) : say('Es ging nicht.');
    return say(`Answer to ${request.prompt}${request.prompt === 'wordy' ? ' and so on'.repeat(9_000) : ''}`);
  });
  cli = createCli(provider.env);
  judge = brokenJudge;
  await cli.json(['run', suite, '--run-id', runId, '--retries', 0], { status: 3 });
  duringOutage = byTask(await cli.results());
  judge = soundJudge;
  await cli.json(['retry', runId]);
  results = byTask(await cli.results());
});
afterAll(() => provider.close());

test('a judge that is down or malformed errors the trial, unless a rule has failed it', () => {
  const { ruledOut, ...others } = duringOutage;
  for (const result of Object.values(others))
    expect(result).toMatchObject({ status: 'errored', error: expect.stringMatching(/^judge/) });
  expect(others.polite.error).toContain('malformed (answer_rubric');
  expect(ruledOut).toMatchObject({ status: 'failed', metrics: { output_quality: null } });
});

test('retry only grades', () => {
  expect(agentCalls()).toBe(AGENT_CALLS);
  expect(Object.values(results).filter(({ status }) => status === 'errored')).toEqual([]);
});

test("only a task's own rubric fails a trial", () => {
  const failing = ['polite', 'wordy', 'unrubricked', 'rude', 'whole'].map((name) => failedChecks(results[name]));
  expect(failing).toEqual([[], [], [], ['answer'], ['outcome']]);
  expect(results.rude.grading.evidence).toContain('It is curt.');
  expect(results.unrubricked.metrics).toMatchObject({
    reasoning_quality: 2,
    output_quality: 4,
    factual_accuracy: 0.5,
    hallucination: true,
    tool_selection_accuracy: null,
    cost_usd: 0,
    judge_cost_usd: 0.002,
  });
});

test('the judge can excuse giving up in words that the rule does not know', () => {
  expect(results.foreign.grading.checks.recovery).toBe(true);
});

test("the judge gets the suite's rubrics, and never the version or its model", () => {
  const requests = provider.requests.filter(({ model }) => model === 'judge');
  expect(requests.every(({ system }) => system.includes('Brevity earns a 5.'))).toBe(true);
  expect(requests.find(({ prompt }) => prompt.includes('unrubricked')).system).toContain('Greets first');
  expect(JSON.stringify(requests.map(({ body }) => body))).not.toContain('secret-');
});

describe('calibrate', () => {
  const LABELS = { polite: 'Pass', wordy: 'yes', rude: 'FAIL', whole: '0', terse: 'pass' };

  test("writes a blind sample, then measures the judge by a spreadsheet's labels", async () => {
    const file = join(folderOf(), 'labels.csv');
    await cli.json(['calibrate', runId, '--labels', file]);
    const rows = parse(readFileSync(file), { columns: true, bom: true });
    expect(rows.map((row) => row.task_id).sort()).toEqual(Object.keys(LABELS).sort());
    expect(JSON.stringify(rows)).not.toContain('curt');

    const labelled = rows.map((row) => ({ ...row, label: LABELS[row.task_id] }));
    writeFileSync(
      file,
      stringify(labelled, { header: true, delimiter: ';', record_delimiter: 'windows', quoted: true, bom: true }),
    );
    const calibration = await cli.json(['calibrate', runId, '--labels', file]);
    expect(calibration).toMatchObject({
      labels: 5,
      agreement: 0.8,
      confusion: { pass: { pass: 2, fail: 1 }, fail: { pass: 0, fail: 2 } },
      disagreements: [{ task_id: 'terse', label: 'pass', judge: 'fail', reason: 'It is curt.' }],
    });
    expect(calibration.kappa).toBeCloseTo((0.8 - 0.48) / (1 - 0.48));
    expect((await cli.run(['report', runId])).stdout).toMatch(/kappa/);
  });

  test('names each row that is wrong', async () => {
    const rows = [
      { task_id: 'polite', label: 'maybe' },
      { task_id: 'unknown', label: true },
      { task_id: 'polite', label: true },
    ];
    const { status, stderr } = await cli.run([
      'calibrate',
      runId,
      '--labels',
      join(folderOf({ 'l.jsonl': jsonLines(rows) }), 'l.jsonl'),
    ]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/:1: label is "maybe".*\n.*:2: .*"unknown".*\n.*:3: Line 1 labels the same trial/);
  });
});

test('regrade asks the judge again, and no agent', async () => {
  judge = () =>
    say(
      `\`\`\`json\n${JSON.stringify({ ...scores, answer_rubric: { reason, pass: true }, task_rubric: { reason, pass: true } })}\n\`\`\``,
    );
  await cli.json(['regrade', runId, '--suite', suite]);
  const failed = (await cli.results()).filter(({ status }) => status !== 'passed');
  expect(failed.map((result) => result.task_id)).toEqual(['ruledOut']);
  expect(agentCalls()).toBe(AGENT_CALLS);
});
