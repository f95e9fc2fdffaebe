import { expect, test } from 'vitest';
import { createCli, uniqueName } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';
import { DONE, harnessOf, historiesOf, idsIn, idsUpTo, resultLines, temporalAt } from './support.ts';

const temporal = temporalAt(await createCli().json(['up']));

test('with the provider down for some shards their trials are errored, and a retry calls the model for exactly those', async () => {
  await using harness = await harnessOf(12, () => DONE);
  const { cli, id } = harness;
  const { tasks } = await cli.json(harness.run('--dry-run'));
  const [inShard1, inShard3] = [tasks.slice(3, 6), tasks.slice(10)];
  harness.script = ({ prompt }) =>
    [...inShard1, ...inShard3].includes(prompt) ? { status: 503, error: 'Down' } : DONE;

  const report = await cli.json(harness.run('--shard-size', 3, '--retries', 0), { status: 3 });
  expect(report.trials).toEqual({ planned: 12, passed: 7, failed: 0, errored: 5, pending: 0 });
  expect(harness.prompts()).toHaveLength(12);
  expect(resultLines(harness.suite)).toHaveLength(7);
  const status = await cli.json(['status', id]);
  expect(status.shards.map((shard) => shard.errored)).toEqual([0, 3, 0, 2]);
  expect(status.errors).toMatchObject([{ trials: 5, message: expect.stringContaining('Down') }]);

  const failed = [];
  for await (const { workflowId, history } of historiesOf(temporal, id)) {
    if (history.events.at(-1).workflowExecutionFailedEventAttributes) failed.push(workflowId.split('/')[1] ?? 'run');
  }
  expect(failed.sort()).toEqual(['run', 'shard-1', 'shard-3']);

  harness.script = () => DONE;
  expect((await cli.run(['retry', id, '--shard', 4])).status).toBe(2);
  expect((await cli.json(['retry', id, '--shard', 3], { status: 3 })).trials.errored).toBe(3);
  expect(harness.prompts().slice(12).sort()).toEqual(inShard3.sort());

  // As from the Temporal UI, under a workflow id of the user's choosing.
  const taskQueue = uniqueName('queue');
  harness.start(['worker', '--queue', taskQueue]);
  const retry = (input) =>
    temporal.workflow.execute('retryRun', { taskQueue, workflowId: uniqueName('retry'), args: [input] });
  await expect(retry({ run_id: id, shard: 1 })).rejects.toMatchObject({
    cause: { message: expect.stringContaining('"shard"') },
  });
  expect(await retry({ run_id: id })).toMatchObject({ status: 'complete', trials: { passed: 12 } });
  expect(harness.prompts().slice(14).sort()).toEqual(inShard1.sort());
  await cli.json(['resume', id]);
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(12));
});

test('a budget holds over shards and over resumes, and a run whose image is gone is not resumed', async () => {
  await using harness = await harnessOf(14, () => DONE);
  const { cli, id } = harness;
  const stopped = await cli.run(harness.run('--budget', 0.05, '-j', 2, '--shard-size', 3, '--json'));
  expect(stopped).toMatchObject({ status: 3, stderr: expect.stringContaining('The budget of $0.05 is spent') });
  const calls = harness.prompts().length;
  expect([5, 6]).toContain(calls);
  expect(JSON.parse(stopped.stdout).trials).toMatchObject({ passed: calls, errored: 0, pending: 14 - calls });

  await cli.json(['resume', id], { status: 3 });
  expect(harness.prompts()).toHaveLength(calls);
  await cli.json(['resume', id, '--budget', 0.1, '-j', 1], { status: 3 });
  expect(harness.prompts()).toHaveLength(10);

  const store = await openTestStore(cli);
  const run = await store.runs.find(id);
  const images = Object.fromEntries(Object.keys(run.images).map((key) => [key, `sha256:${'0'.repeat(64)}`]));
  await store.documents.put(`runs/${id}/run.json`, { ...run, images });
  const before = await store.runs.getControl(id);
  expect(await cli.run(['resume', id, '--budget', 1])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('The image 000000000000 is neither on this Docker engine nor in the store'),
  });
  expect(await store.runs.getControl(id)).toEqual(before);
});

test('a bad key stops the run early, with its cause', async () => {
  await using harness = await harnessOf(300, () => ({ status: 401, error: 'Incorrect API key' }));
  const ended = await harness.cli.run(harness.run('-j', 3, '--json'));
  expect(ended).toMatchObject({ status: 3, stderr: expect.stringMatching(/stopped early.*Incorrect API key/) });
  expect(JSON.parse(ended.stdout).trials).toMatchObject({ passed: 0, failed: 0, pending: 297 });
});

test('a lasting outage stops the run early, with its cause', async () => {
  await using harness = await harnessOf(300, () => ({ status: 503, error: 'Down' }));
  const ended = await harness.cli.run(harness.run('-j', 4, '--retries', 0, '--shard-size', 20, '--json'));
  expect(ended).toMatchObject({ status: 3, stderr: expect.stringMatching(/54 trials in a row errored.*Down/) });
  expect(JSON.parse(ended.stdout).trials.pending).toBeGreaterThan(200);
});
