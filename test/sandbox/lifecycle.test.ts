import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createEngine } from '../../core/sandbox/engine.ts';
import { isPodman } from '../../core/sandbox/engine-info.ts';
import { uniqueName } from '../support/cli.ts';
import { sh, useEngine } from './support.ts';

const rig = useEngine();
const PATIENT = { timeout: 60_000 };

test('a container that is removed from outside is a fault to retry', async () => {
  await using sandbox = await rig.start();
  await sh(sandbox, 'true');
  const outcome = sh(sandbox, 'sleep 600').catch((error) => error);
  await rig.docker.getContainer(sandbox.container.id).remove({ force: true });
  expect(await outcome).toMatchObject({ name: 'Fault', remedy: 'retry' });
  expect(sandbox.broken.reason).toBe(await outcome);
});

test("memory that takes the supervisor with it is still the agent's failure", async () => {
  await using sandbox = await rig.start({ memory_mb: 128 });
  const manySmall =
    'echo 0 >/proc/self/oom_score_adj; for n in $(seq 100); do (x=$(seq 400000); sleep 60; : "$x") & done; wait';
  await expect(sh(sandbox, manySmall)).rejects.toMatchObject({ name: 'AgentStop', reason: 'out_of_memory' });
});

test('a background process that runs out of memory breaks the sandbox at once', async () => {
  await using sandbox = await rig.start({ memory_mb: 128 });
  await sh(sandbox, `(sleep 0.5; python3 -c 'bytearray(300 << 20)') &`);
  await expect.poll(() => sandbox.broken.reason?.reason, PATIENT).toBe('out_of_memory');
});

test("the caller's signal ends a command and the container, and blames nobody", async () => {
  const cancel = new AbortController();
  const sandbox = await rig.start({}, { signal: cancel.signal });
  const outcome = sh(sandbox, 'sleep 600').catch((error) => error);
  cancel.abort(new Error('cancelled'));
  expect(await outcome).toBe(cancel.signal.reason);
  expect(sandbox.broken.aborted).toBe(false);
  await expect.poll(() => rig.containers(), PATIENT).toEqual([]);
});

test("a killed worker's sandboxes end by themselves, and sweeping takes only what a dead worker left", async () => {
  const runId = uniqueName('orphan');
  const script = `
    const { createEngine } = await import(${JSON.stringify(packagePath('core/sandbox/engine.ts'))});
    const engine = await createEngine({ dockerHost: ${JSON.stringify(rig.dockerHost)} });
    const image = await engine.prepareImage({});
    const sandbox = await engine.start({ runId: '${runId}', image, settings: {}, signal: new AbortController().signal });
    await sandbox.exec({ command: 'sleep 600 &', maxOutputBytes: 1 });
    console.log('started');`;
  const worker = spawn(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(worker, 'exit');
  try {
    await Promise.race([once(worker.stdout, 'data'), exited]);
    const [{ Labels }] = await rig.containers(runId);
    await rig.docker.createContainer({ Image: rig.defaultImage, Labels, NetworkDisabled: true });
    await rig.engine.sweep();
    expect(await rig.containers(runId)).toHaveLength(2);
  } finally {
    worker.kill('SIGKILL');
    await exited;
  }
  // Podman keeps a container that has exited.
  const ended = isPodman(await rig.docker.info()) ? ['created', 'exited'] : ['created'];
  await expect
    .poll(async () => (await rig.containers(runId)).some(({ State }) => !ended.includes(State)), PATIENT)
    .toBe(false);
  await rig.engine.sweep();
  expect(await rig.containers(runId)).toEqual([]);
});

test('closing an engine removes what it started', async () => {
  const engine = await createEngine({ dockerHost: rig.dockerHost });
  const runId = uniqueName('close');
  const image = await engine.prepareImage({}, rig.readBlob);
  await engine.start({ runId, image, settings: {}, signal: new AbortController().signal });
  await engine.close();
  expect(await rig.containers(runId)).toEqual([]);
});
