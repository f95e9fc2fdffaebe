import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gateAfter, harnessOf, until } from '../runs/support.ts';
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
  const harness = await harnessOf(2, gate.script);
  const running = harness.start(harness.run('-j', 1, '--json'), { env });
  await until(() => harness.provider.requests.length > 0, 300);
  return Object.assign(harness, { gate, running });
}

describe.runIf(hasPrivateEngine)('local services', () => {
  beforeAll(() => cli.json(['up']), 600_000);
  afterAll(() => cli.run(['down']), 120_000);

  test('a run starts a killed private engine again, and completes', async () => {
    await using harness = await heldRun();
    process.kill(pidOf(home, 'docker'), 'SIGKILL');
    await until(() => harness.running.output.stderr.includes('Starting it again'));
    harness.gate.open();
    const { status, stdout, stderr } = await harness.running.ended;
    expect(status, stderr).toBe(0);
    expect(JSON.parse(stdout).trials.passed).toBe(2);
  });

  test('a run and a status name a frozen store, and the run goes on once it is back', async () => {
    await using harness = await heldRun();
    {
      using _frozen = freeze('minio');
      const { status, stderr } = await harness.cli.run(['status', harness.id], { env });
      expect([status, stderr]).toEqual([3, expect.stringContaining('MinIO is running but does not answer')]);
      await until(() => harness.running.output.stderr.includes('The store does not answer'));
    }
    harness.gate.open();
    expect((await harness.running.ended).status).toBe(0);
  });

  test('a run names a frozen engine, whether it is starting or going on, and can still exit', async () => {
    await using harness = await heldRun();
    using _frozen = freeze('docker');
    const starting = harness.cli.run(['run', harness.suite], { env });
    await until(() => harness.running.output.stderr.includes('The Docker engine does not answer'));
    harness.running.child.kill('SIGINT');
    expect((await harness.running.ended).status).toBe(3);
    expect(await starting).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('engine is running but does not'),
    });
  });
});
