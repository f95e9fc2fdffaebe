import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gateAfter, sceneOf, until } from '../runs/support.ts';
import { hasPrivateEngine, pidOf } from '../services/support.ts';
import { createCli, folderOf } from '../support/cli.ts';

// These tests freeze and kill services, so they have a home of their own.
const home = folderOf();
const env = { PASSK_HOME: home };
const cli = createCli(env);

function freeze(service) {
  const pid = pidOf(home, service);
  process.kill(pid, 'SIGSTOP');
  return { [Symbol.dispose]: () => process.kill(pid, 'SIGCONT') };
}

/** A run of two trials, one of which waits for its model. */
async function heldRun() {
  const gate = gateAfter(0);
  const scene = await sceneOf(2, gate.script);
  const running = scene.start(scene.run('-j', 1, '--json'), { env });
  await until(() => scene.provider.requests.length > 0, 300);
  return Object.assign(scene, { gate, running });
}

describe.runIf(hasPrivateEngine)('local services', () => {
  beforeAll(() => cli.json(['up']), 600_000);
  afterAll(() => cli.run(['down']), 120_000);

  test('a run starts a killed private engine again, and completes', async () => {
    await using scene = await heldRun();
    process.kill(pidOf(home, 'docker'), 'SIGKILL');
    await until(() => scene.running.output.stderr.includes('Starting it again'));
    scene.gate.open();
    const { status, stdout, stderr } = await scene.running.ended;
    expect(status, stderr).toBe(0);
    expect(JSON.parse(stdout).trials.passed).toBe(2);
  });

  test('a run and a status name a frozen store, and the run goes on once it is back', async () => {
    await using scene = await heldRun();
    {
      using _frozen = freeze('minio');
      const { status, stderr } = await scene.cli.run(['status', scene.id], { env });
      expect([status, stderr]).toEqual([3, expect.stringContaining('MinIO is running but does not answer')]);
      await until(() => scene.running.output.stderr.includes('The store does not answer'));
    }
    scene.gate.open();
    expect((await scene.running.ended).status).toBe(0);
  });

  test('a run names a frozen engine, whether it is starting or going on, and can still exit', async () => {
    await using scene = await heldRun();
    using _frozen = freeze('docker');
    const starting = scene.cli.run(['run', scene.suite], { env });
    await until(() => scene.running.output.stderr.includes('The Docker engine does not answer'));
    scene.running.child.kill('SIGINT');
    expect((await scene.running.ended).status).toBe(3);
    expect(await starting).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('engine is running but does not'),
    });
  });
});
