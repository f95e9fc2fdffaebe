import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer } from 'node:tls';
import { expect, test } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { openImageStore } from '../../core/store/images.ts';
import { StoreSharedRates } from '../../workers/shared-rates.ts';
import { DONE, gateAfter, suiteOf, temporalAt, until } from '../runs/support.ts';
import { sharedServices } from '../services/support.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';
import { fleetOf, hostAndPort, NO_KEY, startRelay } from './support.ts';

const addresses = await createCli().json(['up']);
const docker = await connectDocker(addresses.docker_host);
const ownBucket = createCli();
const startFleet = (script) => fleetOf(script, { PASSK_S3_BUCKET: ownBucket.env.PASSK_S3_BUCKET });

// These workers' engine has every image, so none need be sent.
const imageStore = openImageStore(await openTestStore(ownBucket));
const markAsSent = (id) => imageStore.putReference(id, 'unused');
await markAsSent((await docker.getImage(addresses.default_image).inspect()).Id);

const run = (fleet, suite, ...flags) =>
  fleet.cli.json(['run', suite, '--queue', fleet.queue, '--retries', 0, ...flags]);

const engineSocket = addresses.docker_host.startsWith('unix://') && { path: addresses.docker_host.slice(7) };

test.concurrent('a worker that has lost the store takes no part in a run, until it has the store again', async () => {
  await using fleet = await startFleet(() => DONE);
  using relay = await startRelay(hostAndPort(addresses.s3_endpoint));
  const env = { ...sharedServices().store, PASSK_S3_ENDPOINT: `http://127.0.0.1:${relay.port}` };
  const cutOff = await fleet.startWorker([], env);
  relay.cut();
  await until(async () => (await (await cutOff.get('/readyz')).json()).troubles.store);

  // The run is open before the sound worker starts, so the other has every chance to take it.
  const id = uniqueName('run');
  const running = fleet.start(['run', suiteOf(4), '--queue', fleet.queue, '--retries', 0, '--run-id', id]);
  const workflow = temporalAt(addresses).workflow.getHandle(id);
  await until(() => workflow.describe().catch(() => undefined));
  const sound = await fleet.startWorker();
  expect((await running.ended).status).toBe(0);

  sound.child.kill('SIGKILL');
  relay.restore();
  expect((await run(fleet, suiteOf(1))).trials.passed).toBe(1);
  cutOff.child.kill('SIGTERM');
  expect((await cutOff.ended).status).toBe(0);
});

test.runIf(engineSocket).concurrent('trials whose image a worker cannot get are errored only if none can', async () => {
  await using fleet = await startFleet(() => DONE);
  const repo = uniqueName('own');
  const container = await docker.createContainer({ Image: addresses.default_image, Cmd: ['true'] });
  const { Id } = await container.commit({ repo }).finally(() => container.remove());
  await markAsSent(Id);
  using relay = await startRelay(engineSocket, { dropsAt: `/images/${Id}` });
  await fleet.startWorker([], { DOCKER_HOST: `tcp://127.0.0.1:${relay.port}` });
  const suite = suiteOf(5, { task: (n) => (n > 0 ? { sandbox: { image: repo } } : {}) });
  const flags = ['--queue', fleet.queue, '--retries', 0];
  const { run_id, trials } = await fleet.cli.json(['run', suite, ...flags], { status: 3 });
  expect(trials).toMatchObject({ passed: 1, errored: 4 });

  await fleet.startWorker(['--slots', 1]);
  expect((await fleet.cli.json(['retry', run_id, ...flags])).trials).toMatchObject({ passed: 5, errored: 0 });
});

test.concurrent('a worker without the key leaves trials to one with it, and says so where there is none', async () => {
  await using fleet = await startFleet(() => DONE);
  const keyless = await fleet.startWorker([], NO_KEY);
  const id = uniqueName('run');
  const stopped = await fleet.cli.run(['run', suiteOf(6), '--queue', fleet.queue, '--run-id', id]);
  expect(stopped.status).toBe(3);
  expect(stopped.stderr).toMatch(/No worker of the queue .* LOCAL_BASE_URL/);

  await fleet.startWorker(['--slots', 1]);
  const declined = await keyless.metric('passk_attempts_total{outcome="declined"}');
  const report = await fleet.cli.json(['resume', id, '--queue', fleet.queue, '--retries', 0]);
  expect(report.trials).toMatchObject({ passed: 6, errored: 0 });
  expect(await keyless.metric('passk_attempts_total{outcome="declined"}')).toBeGreaterThan(declined);
});

test
  .runIf(engineSocket)
  .concurrent(
    'a worker whose engine breaks hands its trials back, is not ready, and takes trials again once it is fixed',
    async () => {
      const gate = gateAfter(0);
      // Only a second call shows that a sandbox is up.
      const step = { calls: [{ name: 'Bash', arguments: { command: 'true' } }] };
      await using fleet = await startFleet((request) => (request.turn === 0 ? step : gate.script(request)));
      using relay = await startRelay(engineSocket);
      const worker = await fleet.startWorker(['--slots', 2], { DOCKER_HOST: `tcp://127.0.0.1:${relay.port}` });
      expect((await worker.get('/readyz')).status).toBe(200);
      const running = run(fleet, suiteOf(4));
      await until(() => fleet.provider.requests.length === 4);

      relay.cut();
      await until(async () => (await worker.metric('passk_attempts_total{outcome="declined"}')) >= 2);
      expect(await (await worker.get('/readyz')).json()).toEqual({
        ready: false,
        troubles: { engine: expect.any(String) },
      });
      expect((await worker.get('/healthz')).status).toBe(200);

      gate.open();
      relay.restore();
      expect((await running).trials).toMatchObject({ passed: 4, errored: 0 });
      expect(await worker.metric('passk_ready')).toBe(1);
      const passed = worker.events().filter(({ outcome }) => outcome === 'passed');
      expect(passed.map(({ task_id }) => task_id).sort()).toEqual(['t0', 't1', 't2', 't3']);
    },
  );

test('a worker holds no more than its memory, and a small run overtakes a large one', async () => {
  let [waiting, most] = [0, 0];
  const gate = gateAfter(0, () => sleep(100, DONE));
  await using fleet = await startFleet(async (request) => {
    most = Math.max(most, ++waiting);
    return gate.script(request).finally(() => waiting--);
  });
  const worker = await fleet.startWorker(['--memory-mb', 700]);
  const sandbox = { memory_mb: 300 };
  const large = uniqueName('large');
  await run(fleet, suiteOf(300, { task: () => ({ sandbox }) }), '-j', 100, '--run-id', large, '--detach');
  await until(() => waiting === 2);
  expect(await worker.metric('passk_memory_held_bytes')).toBe(600 * 2 ** 20);

  const small = uniqueName('small');
  await run(fleet, suiteOf(2, { task: () => ({ sandbox, input: 'small' }) }), '--run-id', small, '--detach');
  gate.open();
  const prompts = () => fleet.provider.requests.map(({ prompt }) => prompt);
  await until(() => prompts().filter((prompt) => prompt === 'small').length === 2);
  expect(prompts().lastIndexOf('small')).toBeLessThan(50);
  expect(most).toBe(2);
  await fleet.cli.json(['cancel', large]);
});

test('trials that wait in the queue do not start after a pause or a spent budget', async () => {
  const gate = gateAfter(0);
  await using fleet = await startFleet(gate.script);
  const worker = await fleet.startWorker(['--slots', 1]);
  const id = uniqueName('run');
  const calls = () => fleet.provider.requests.length;
  await run(fleet, suiteOf(12), '-j', 12, '--run-id', id, '--detach');
  await until(() => calls() === 1);
  await fleet.cli.json(['pause', id]);
  gate.open();
  await until(async () => (await worker.metric('passk_attempts_total{outcome="declined"}')) === 11 || calls() > 1);
  expect(calls()).toBe(1);

  const stopped = await fleet.cli.json(['resume', id, '--budget', 0.02], { status: 3 });
  // The worker takes its next trial while the run is still learning that its budget is spent.
  expect(stopped.trials.pending).toBeGreaterThanOrEqual(5);
  expect(stopped.trials.passed).toBe(calls());
});

test('workers that call one model split its stated rate, and the one that stays gets all of it', async () => {
  const { objects } = await openTestStore(ownBucket);
  const [first, second] = [new StoreSharedRates(objects), new StoreSharedRates(objects)];
  const rateLimit = { requests_per_minute: 120, tokens_per_minute: 9_000 };
  async function limitOf(worker, model = 'local/shared') {
    using share = await worker.take(model, rateLimit);
    return { ...share.rateLimit };
  }

  expect(await limitOf(first)).toEqual(rateLimit);
  expect(await limitOf(second)).toEqual({ requests_per_minute: 60, tokens_per_minute: 4_500 });
  await until(async () => (await limitOf(first)).requests_per_minute === 60);
  expect(await limitOf(second, 'local/other')).toEqual(rateLimit);
  await second.close();
  await until(async () => (await limitOf(first)).requests_per_minute === 120);
  await first.close();
});

test('a run and its worker reach Temporal over TLS with a client certificate, and not without', async () => {
  const folder = folderOf();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const openssl = (...args) => execFileSync('openssl', args, { stdio: 'ignore' });
  const subject = ['-subj', '/CN=temporal.test', '-addext', 'subjectAltName=DNS:temporal.test'];
  const asLeaf = ['-addext', 'basicConstraints=critical,CA:FALSE', '-config', '/dev/null'];
  openssl('req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject, ...asLeaf);
  const pems = { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert) };
  const server = createServer({ ...pems, requestCert: true, ALPNProtocols: ['h2'] });
  using relay = await startRelay(hostAndPort(addresses.temporal_address), { server });

  const cli = createCli({
    TEMPORAL_ADDRESS: `127.0.0.1:${relay.port}`,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
  });
  const env = { TEMPORAL_TLS_CLIENT_CERT_PATH: cert, TEMPORAL_TLS_CLIENT_KEY_PATH: key };
  const suite = suiteOf(1, { task: () => ({ solution: [{ answer: 'Done' }] }) });
  const [report, refused] = await Promise.all([
    cli.json(['run', suite, '-m', 'scripted/solution'], { env }),
    cli.run(['worker']),
  ]);
  expect(report.trials.passed).toBe(1);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('TEMPORAL_TLS_') });
});
