import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { applyEvents } from '../../core/runs/state.ts';
import { keys } from '../../core/store/keys.ts';
import { folderOf } from '../support/cli.ts';
import { scriptedRun } from './scripted-worker.ts';
import { historiesOf, until } from './support.ts';

vi.mock('../../core/package-path.ts', { spy: true });

/** Filling a real history takes tens of thousands of trials, and a real heartbeat half a minute. */
async function lowerConstants(constants) {
  const actual = (await vi.importActual('../../core/package-path.ts')).packagePath;
  let code = readFileSync(actual('dist/workflows.js'), 'utf8');
  for (const [name, value] of Object.entries(constants))
    code = code.replace(RegExp(`${name} = \\w+`), `${name} = ${value}`);
  const patched = join(folderOf({ 'workflows.js': code }), 'workflows.js');
  vi.mocked(packagePath).mockImplementation((path) => (path === 'dist/workflows.js' ? patched : actual(path)));
  return { [Symbol.dispose]: () => vi.mocked(packagePath).mockImplementation(actual) };
}

const failureOf = (workflow) => workflow.result().then(undefined, (error) => error.cause);
const detailsOf = async (workflow) => (await workflow.query('__temporal_workflow_metadata')).currentDetails;

test('a retry leaves pending trials and says so, and a resume reaches them past old errors that recur', async () => {
  const stillBroken = ({ index }) => index >= 68 || Promise.reject(new Error('Still broken'));
  const outcomeOf = ({ index }) => (index < 70 ? 'errored' : 'pending');
  await using scripted = await scriptedRun(stillBroken, { tasks: 110, outcomeOf });

  expect(await failureOf(await scripted.start('retryRun'))).toMatchObject({
    type: 'RunIncomplete',
    message: expect.stringContaining('40 pending trials'),
    details: [{ trials: { passed: 2, errored: 68, pending: 40 } }],
  });
  expect(await scripted.store.runs.getControl(scripted.run.run_id)).toMatchObject({
    state: 'stopped',
    cause: 'pending',
  });

  expect(await failureOf(await scripted.start())).toMatchObject({
    message: '68 trials errored',
    details: [{ trials: { passed: 42, errored: 68, pending: 0 } }],
  });
});

test('a run continues as new without waiting for a slow trial, and starts each trial once', async () => {
  using _ = await lowerConstants({ FULL_HISTORY: 30 });
  let ended = 0;
  // Each slow trial ends only once all the quick ones have.
  const script = async ({ index }) =>
    index === 12 || index === 19 ? until(() => ended === 28).then(() => true) : ++ended > 0;
  await using scripted = await scriptedRun(script, { tasks: 30, shard_size: 2, control: { concurrency: 3 } });
  const workflow = await scripted.start();
  expect((await workflow.result()).trials).toMatchObject({ passed: 30, pending: 0 });
  expect(scripted.started).toHaveLength(30);
  expect(await workflow.query('progress')).toMatchObject({ passed: 30, pending: 0 });

  const carried = [];
  for await (const { history } of historiesOf(scripted.temporal, workflow.workflowId)) {
    const input = history.events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.input.payloads[0].data;
    if (input) carried.push(...JSON.parse(Buffer.from(input)).open);
  }
  expect(carried.length).toBeGreaterThan(0);
});

test('a run shows its counts and records that it is active, and reads as stopped once it has been terminated', async () => {
  using _ = await lowerConstants({ HEARTBEAT_MS: 500 });
  let isOver = false;
  await using scripted = await scriptedRun(({ index }) => index < 3 || until(() => isOver).then(() => true), {
    tasks: 4,
  });
  const { cli, store } = scripted;
  const { run_id } = scripted.run;
  const workflow = await scripted.start();
  await until(async () => (await detailsOf(workflow)).includes('3 of 4 trials: 3 passed'));
  const { updated_at } = await store.runs.getControl(run_id);
  await until(async () => (await store.runs.getControl(run_id)).updated_at > updated_at);

  // As when `passk pause` dies before it has signalled.
  await applyEvents(store, run_id, { type: 'pause' });
  await until(async () => (await workflow.query('progress')).state === 'paused');
  await workflow.terminate();
  const silent = { ...(await store.runs.getControl(run_id)), state: 'running', updated_at: '2020-02-03T04:05:06.000Z' };
  await store.documents.put(keys.control(run_id), silent);
  const [[listed], report] = await Promise.all([cli.json(['runs']), cli.run(['report', run_id])]).finally(() => {
    isOver = true;
  });
  expect(listed).toMatchObject({ status: 'incomplete', last_active_at: silent.updated_at });
  expect(report.stdout).toMatch(/last active at 2020-02-03 04:05 UTC.*passk resume/s);
});
