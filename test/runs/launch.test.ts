import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createCli } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';
import {
  DONE,
  harnessOf,
  historiesOf,
  idsIn,
  idsUpTo,
  resultLines,
  sandboxesOf,
  suiteOf,
  temporalAt,
  until,
} from './support.ts';

const services = await createCli().json(['up']);
const temporal = temporalAt(services);

test('a run holds its concurrency over shards, works around a slow trial, and can be launched again by its id', async () => {
  const load = { now: 0, most: 0, answered: 0, slow: undefined };
  await using harness = await harnessOf(14, async ({ prompt }) => {
    load.most = Math.max(load.most, ++load.now);
    load.slow ??= prompt;
    // The first trial outlasts all the others, so the run ends only if later shards do not wait for its shard.
    await (prompt === load.slow ? until(() => load.answered === 13) : sleep(150));
    load.now--;
    load.answered++;
    return prompt === 't3' ? { text: 'Wrong' } : DONE;
  });
  const { cli, id } = harness;
  const launch = harness.run('--shard-size', 4, '-j', 3);
  expect(await cli.json([...launch, '--dry-run'])).toMatchObject({
    trials: { planned: 14 },
    shards: 4,
    estimate: null,
  });

  const ended = await cli.run([...launch, '--json']);
  const trials = { planned: 14, passed: 13, failed: 1, errored: 0, pending: 0 };
  expect(ended.status).toBe(0);
  expect(JSON.parse(ended.stdout)).toMatchObject({ run_id: id, status: 'complete', trials });
  expect(ended.stderr).not.toMatch(/INFO|WARN|Warning/);
  expect(load.most).toBeLessThanOrEqual(3);
  expect(await sandboxesOf(id, services)).toEqual([]);

  // Shards report to their own launch, and never to a later one under the same id.
  const addressees = new Set();
  for await (const { history } of historiesOf(temporal, id)) {
    for (const { signalExternalWorkflowExecutionInitiatedEventAttributes: signal } of history.events) {
      if (signal?.signalName === 'shardReport') addressees.add(signal.workflowExecution.runId);
    }
  }
  expect([...addressees]).toEqual([(await temporal.workflow.getHandle(id).describe()).runId]);

  const [status, again, changed, plan] = await Promise.all([
    // Of a finished run, Temporal is not asked.
    cli.json(['status', id.slice(0, 7)], { env: { TEMPORAL_ADDRESS: 'not an address' } }),
    cli.json(launch),
    cli.run([...launch, '-k', 2]),
    cli.json(['run', harness.suite, '-k', 10, '--dry-run']),
  ]);
  expect(status).toMatchObject({ status: 'complete', polled: null, trials, spent_usd: 0.14, errors: [] });
  expect(status).toMatchObject({ concurrency: 3, concurrency_ceiling: null });
  expect(status.shards.map((shard) => shard.planned)).toEqual([4, 4, 4, 2]);
  expect(again.trials).toEqual(trials);
  expect(changed).toMatchObject({ status: 2, stderr: expect.stringContaining('other tasks or numbers of trials') });
  expect(plan.estimate).toMatchObject({ cost_usd: 1.4, from_runs: [id] });
  expect(harness.prompts().sort()).toEqual(idsUpTo(14));
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(14));

  // As after a kill between storing the run and listing it.
  const { objects } = await openTestStore(cli);
  await objects.remove((await objects.list('listings/')).map(({ key }) => key));
  await cli.json(launch);
  expect(await cli.json(['status', 'latest'])).toMatchObject({ run_id: id });
});

describe('bad usage starts nothing', () => {
  const cli = createCli({ LOCAL_BASE_URL: 'http://127.0.0.1:9/v1' });
  const suite = suiteOf(2);

  test.each([
    [['--versions', 'onyl'], 'no version "onyl". It has only'],
    [['-m', 'gpt-5'], 'PROVIDER/MODEL'],
    [['-m', 'anthropic/claude-sonnet-4-5'], 'ANTHROPIC_API_KEY'],
    [['-m', 'local/unpriced', '--budget', 1], 'local/unpriced has no known price'],
    [['--run-id', '../other'], 'A run id has'],
    [['-k', 2_000_000], 'at most 2,000,000 trials'],
  ])('%j', async (flags, message) => {
    expect(await cli.run(['run', suite, ...flags])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });

  test('a Temporal that does not answer', async () => {
    const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const env = { TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}` };
    const ended = await cli.run(['run', suite, '--queue', 'unused'], { env }).finally(() => server.close());
    expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining('Check TEMPORAL_ADDRESS') });
  });

  test('and leaves no run behind', async () => {
    expect((await cli.run(['status', 'latest'])).stderr).toContain('holds no run');
  });
});

test('a run that is given no concurrency may grow, until `resume` gives one', async () => {
  await using harness = await harnessOf(2, () => DONE);
  const ceiling = async () => (await harness.cli.json(['status', harness.id])).concurrency_ceiling;
  harness.script = () => ({ status: 401 });
  await harness.cli.json(harness.run(), { status: 3 });
  expect(await ceiling()).toBeGreaterThan(1);

  harness.script = () => DONE;
  await harness.cli.json(['resume', harness.id, '-j', 2]);
  expect(await ceiling()).toBeNull();
});
