import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createCli, dataFolder, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

const config = { versions: { current: { model: 'local/model' } }, prices: { 'local/model': { input: 1, output: 1 } } };
const taskLines = (ids, rest = {}) =>
  ids
    .map((id) => JSON.stringify({ task_id: id, input: id, expect: { answer: { equals: 'right' } }, ...rest }))
    .join('\n');

async function providerOf(script) {
  const provider = await startProvider(script);
  onTestFinished(() => provider.close());
  return provider;
}

test('a committed baseline gates a job whose store is empty', async () => {
  let broken = [];
  const { env } = await providerOf(({ prompt }) => ({ text: broken.includes(prompt) ? 'wrong' : 'right' }));
  const suite = folderOf({
    'config.json': config,
    'tasks/easy/a.jsonl': taskLines(['a']),
    'tasks/easy/rest.jsonl': taskLines(['b', 'c', 'd']),
  });
  const [laptop, job] = [createCli(env), createCli(env)];
  expect((await laptop.json(['run', suite, '-k', 3])).gate).toBeNull();
  await laptop.json(['baseline', 'pin', 'latest', '--suite', suite]);

  // A busy machine may be slower than it was, which is no concern of this test's.
  const rulesOf = ({ gate }) => gate.findings.map(({ rule }) => rule).filter((rule) => rule !== 'time_increase');
  expect(rulesOf(await job.json(['run', join(suite, 'tasks/easy/a.jsonl'), '-k', 1]))).toEqual([]);

  broken = ['b'];
  folderOf({ 'tasks/easy/rest.jsonl': `${taskLines(['b'])}\n${taskLines(['c'], { input: 'edited' })}` }, suite);
  const red = await job.json(['run', suite, '-k', 3], { status: 1 });
  expect(red.gate.findings).toContainEqual(
    expect.objectContaining({ rule: 'easy_task_failed', level: 'RED', tasks: ['b'] }),
  );
  expect(red.gate.findings.filter(({ rule }) => rule === 'tasks_changed')).toMatchObject([
    { level: 'YELLOW', tasks: ['c'] },
    { level: 'YELLOW', tasks: ['d'] },
  ]);

  const refused = await job.run(['run', suite, '--task', 'c']);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('no task in common') });
});

describe.runIf(dataFolder)("tau-bench's airline outcomes for GPT-4o", () => {
  test('give its published pass^1 to pass^4', async () => {
    const lines = readFileSync(join(dataFolder, 'tau-bench/gpt-4o-airline.trials.jsonl'), 'utf8').trim().split('\n');
    const rewards = new Map();
    for (const { task_id, reward } of lines.map((line) => JSON.parse(line))) {
      rewards.set(`task-${task_id}`, [...(rewards.get(`task-${task_id}`) ?? []), reward]);
    }
    const { env } = await providerOf(({ prompt }) => ({ text: rewards.get(prompt).shift() === 1 ? 'right' : 'wrong' }));
    const suite = folderOf({ 'config.json': config, 'tasks/all.jsonl': taskLines([...rewards.keys()]) });

    const report = await createCli(env).json(['run', suite, '-k', 4]);
    const { pass_all_k, pass_at_k, flaky_tasks } = report.versions.current;
    const rounded = (curve) => Object.values(curve).map((rate) => rate.toFixed(3));
    expect(report.trials).toEqual({ planned: 200, passed: 84, failed: 116, errored: 0, pending: 0 });
    expect(rounded(pass_all_k)).toEqual(['0.420', '0.273', '0.220', '0.200']);
    expect(rounded(pass_at_k)).toEqual(['0.420', '0.567', '0.660', '0.720']);
    expect(flaky_tasks).toHaveLength(26);
  }, 600_000);
});
