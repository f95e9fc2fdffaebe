import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { claimForDeleting } from '../../core/store/claims.ts';
import { openImageStore } from '../../core/store/images.ts';
import { pidOf, sharedServices } from '../services/support.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';
import { DONE, gateAfter, harnessOf, idsIn, idsUpTo, resultLines, sandboxesOf, temporalAt, until } from './support.ts';

const services = await createCli().json(['up']);
const temporal = temporalAt(services);

async function wasSignalled(workflowId, name) {
  const { events } = await temporal.workflow.getHandle(workflowId).fetchHistory();
  return events.some((event) => event.workflowExecutionSignaledEventAttributes?.signalName === name);
}

test('a detached run is paused, resumed with more slots, cancelled and resumed, and counts each trial once', async () => {
  const [first, second] = [gateAfter(0), gateAfter(1)];
  await using harness = await harnessOf(8, first.script);
  const { cli, id } = harness;
  expect(await cli.json(harness.run('--detach', '-j', 2, '--shard-size', 3))).toMatchObject({
    run_id: id,
    state: 'running',
  });
  try {
    await until(() => harness.prompts().length === 2);
    await cli.json(['pause', id]);
    const shards = (await temporal.workflow.getHandle(id).query('progress')).open_shards;
    await until(() => wasSignalled(shards[0], 'lease'));
    first.open();
    await until(() => resultLines(harness.suite).length === 2);
    expect(await cli.json(['status', id])).toMatchObject({
      status: 'paused',
      polled: true,
      trials: { passed: 2, pending: 6 },
    });
    expect(harness.prompts()).toHaveLength(2);

    harness.script = second.script;
    const resumed = harness.start(['resume', id, '-j', 4, '--json']);
    await until(() => harness.prompts().length === 2 + 1 + 4);
    expect(await cli.json(['cancel', id])).toMatchObject({ state: 'cancelled' });
    const ended = await resumed.ended;
    expect(ended).toMatchObject({ status: 3, stderr: expect.stringContaining('The run was cancelled') });
    expect(JSON.parse(ended.stdout)).toMatchObject({
      status: 'incomplete',
      trials: { passed: 3, errored: 0, pending: 5 },
    });
    await until(async () => (await sandboxesOf(id, services)).length === 0);
  } finally {
    await cli.run(['cancel', id]);
  }

  second.open();
  expect((await cli.json(['resume', id])).trials.passed).toBe(8);
  expect(harness.prompts()).toHaveLength(8 + 4);
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(8));
});

test('a run is resumed after Ctrl-C, after kill -9, and after Temporal has forgotten it', async () => {
  await using harness = await harnessOf(6, gateAfter(1).script);
  const { cli, id } = harness;

  const interrupted = harness.start(harness.run('-j', 2));
  await until(() => harness.prompts().length === 3);
  interrupted.child.kill('SIGINT');
  expect(await interrupted.ended).toMatchObject({ status: 3, stderr: expect.stringContaining(`passk resume ${id}`) });
  expect(await sandboxesOf(id, services)).toEqual([]);
  expect(resultLines(harness.suite)).toHaveLength(1);

  async function resumeAndKill() {
    const callsBefore = harness.prompts().length;
    harness.script = gateAfter(1).script;
    const { child, ended } = harness.start(['resume', id]);
    // Well short of the heartbeat's time-out.
    await until(() => harness.prompts().length === callsBefore + 3, 45);
    // A first call comes while its sandbox starts, and one that the engine made late would be left to a later sweep.
    await until(async () => (await sandboxesOf(id, services)).map(({ State }) => State).join() === 'running,running');
    child.kill('SIGKILL');
    await ended;
  }
  await resumeAndKill();
  expect((await cli.run(['status', id])).stdout).toContain('No worker polls this run');
  await resumeAndKill();

  await temporal.workflow.getHandle(id).terminate();
  await temporal.workflowService.deleteWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: id },
  });
  harness.script = () => DONE;
  expect((await cli.json(['resume', id])).trials.passed).toBe(6);
  expect(harness.prompts()).toHaveLength(3 * 3 + 3);
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(6));
  expect(await sandboxesOf(id, services)).toEqual([]);
});

test('a command that joined a run takes it over when the launching command is killed', async () => {
  await using harness = await harnessOf(2, gateAfter(1).script);
  const launching = harness.start(harness.run('-j', 1));
  await until(() => harness.prompts().length === 2);
  const joining = harness.start(harness.run('--json'));
  await until(() => wasSignalled(harness.id, 'resume'));
  // The file does not wait for the run to end.
  await until(() => resultLines(harness.suite).length === 1);

  harness.script = () => DONE;
  launching.child.kill('SIGKILL');
  expect(await joining.ended).toMatchObject({ status: 0, stderr: expect.stringContaining('takes over') });
  expect(harness.prompts()).toHaveLength(3);
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(2));
});

test('a run goes on by itself after Temporal has lost its database', async () => {
  await using harness = await harnessOf(3, gateAfter(1).script);
  const { docker, store } = sharedServices();
  const home = folderOf();
  Object.assign(harness.cli.env, docker, store, { PASSK_HOME: home });
  await using _stopping = { [Symbol.asyncDispose]: () => harness.cli.run(['down']) };
  const run = harness.start(harness.run('-j', 1, '--json'));
  await until(() => harness.prompts().length === 2);

  process.kill(pidOf(home, 'temporal'), 'SIGKILL');
  rmSync(join(home, 'temporal'), { recursive: true });
  harness.script = () => DONE;
  await harness.cli.json(['up']);
  const ended = await run.ended;
  expect(ended.status, ended.stderr).toBe(0);
  expect(harness.prompts()).toHaveLength(4);
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(3));
  expect(await sandboxesOf(harness.id, services)).toEqual([]);
});

test('a cancel or pause that comes before the workflow has started stands', async () => {
  await using harness = await harnessOf(2, () => DONE);
  const { cli, id } = harness;
  const [queue, store] = [uniqueName('queue'), await openTestStore(cli)];
  // The worker's engine has the image, so it need not be sent.
  const image = await (await connectDocker(services.docker_host)).getImage(services.default_image).inspect();
  await openImageStore(store).putReference(image.Id, 'unused');
  const workflow = temporal.workflow.getHandle(id);
  const isOpen = async () => (await workflow.describe().catch(() => undefined))?.status.name === 'RUNNING';
  const killed = harness.start(harness.run('--queue', queue));
  await until(isOpen);
  killed.child.kill('SIGKILL');
  await workflow.terminate();

  /** A deletion holds a launch up where it shares its images, which is just before it starts the workflow. */
  async function resumeAcross(command) {
    await store.runs.updateControl(id, (control) => ({ ...control, state: 'running' }));
    await using claim = await claimForDeleting(store);
    const resumed = harness.start(['resume', id, '--queue', queue]);
    await until(() => claim.renew().then(() => claim.members.length > 1));
    await cli.json([command, id]);
    return resumed;
  }
  const cancelled = await resumeAcross('cancel');
  harness.start(['worker', '--queue', queue]);
  expect(await cancelled.ended).toMatchObject({ status: 3, stderr: expect.stringContaining('was cancelled') });

  const paused = await resumeAcross('pause');
  await until(async () => (await isOpen()) && workflow.query('progress').catch(() => undefined));
  expect(await workflow.query('progress')).toMatchObject({ state: 'paused', pending: 2, open_shards: [] });
  expect(harness.prompts()).toEqual([]);
  await workflow.signal('resume');
  expect((await paused.ended).status).toBe(0);
});

test('a standing worker drains on SIGTERM, and a trial that it hands over uses no retry and repeats no paid call', async () => {
  const gates = { t0: gateAfter(0), t1: gateAfter(0) };
  const step = { calls: [{ name: 'Bash', arguments: { command: 'true' } }] };
  await using harness = await harnessOf(2, (request) =>
    request.turn === 0 ? step : gates[request.prompt].script(request),
  );
  const queue = uniqueName('queue');
  // The fleet's tests send the default image to this bucket too, so it is sent only once.
  harness.cli.env.PASSK_S3_BUCKET = 'test-fleet';

  // The command that launches needs no key.
  const run = harness.start(harness.run('--queue', queue, '--retries', 0, '--json'), {
    env: { LOCAL_BASE_URL: '', LOCAL_API_KEY: '' },
  });

  // A pause that comes before any worker has opened the run holds, and is recorded.
  const workflow = temporal.workflow.getHandle(harness.id);
  await until(() => workflow.describe().catch(() => undefined));
  await workflow.signal('pause');
  const leaving = harness.start(['worker', '--queue', queue]);
  await until(() => workflow.query('progress').catch(() => undefined));
  await until(async () => (await harness.cli.json(['status', harness.id])).status === 'paused');
  await workflow.signal('resume');

  await until(() => harness.prompts().length === 4);
  leaving.child.kill('SIGTERM');
  await until(() => leaving.output.stderr.includes('Draining'));
  gates.t0.open();
  await until(async () => (await harness.cli.json(['status', harness.id])).trials.passed === 1);
  leaving.child.kill('SIGTERM');
  expect((await leaving.ended).status).toBe(0);

  gates.t1.open();
  harness.start(['worker', '--queue', queue]);
  const ended = await run.ended;
  expect(JSON.parse(ended.stdout).trials).toMatchObject({ passed: 2, errored: 0 });
  expect(harness.provider.requests.slice(4)).toMatchObject([{ prompt: 't1', turn: 1 }]);
  expect(idsIn(resultLines(harness.suite))).toEqual(idsUpTo(2));
});
