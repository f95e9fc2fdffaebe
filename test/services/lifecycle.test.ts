import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { identify } from '../../core/machine/processes.js';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { connectObjects } from '../../core/store/objects.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { hasPrivateEngine, pidOf, processesNaming, shared, stateOf } from './support.ts';

const home = join(folderOf(), `a home with a ${'very '.repeat(25)}long name`);
const cli = createCli({ PASSK_HOME: home, OPENAI_API_KEY: 'dummy-provider-key', AWS_ACCESS_KEY_ID: 'dummy-aws-key' });
const services = ['temporal', 'minio', ...(hasPrivateEngine ? ['docker'] : [])];
const pids = () => services.map((service) => pidOf(home, service));

// Services that run as containers have no pid, and sources.test.ts covers them.
describe.runIf(existsSync(join(process.env.PASSK_TEST_HOME, 'minio.pid')))('local services', () => {
  let starts = [];
  let addresses = {};

  const objects = () => {
    const { settings } = stateOf(home, 'minio');
    return connectObjects({ ...settings, endpoint: addresses.s3_endpoint, bucket: 'kept', region: 'us-east-1' });
  };

  async function withWorkflows(work) {
    const connection = await Connection.connect({ address: addresses.temporal_address });
    return work(new Client({ connection }).workflow).finally(() => connection.close());
  }

  beforeAll(async () => {
    starts = await Promise.all([1, 2, 3].map(() => cli.json(['up'])));
    addresses = starts[0];
  });
  afterAll(() => cli.run(['down']));

  test('commands that start at once start each service once, beside those of another home', () => {
    expect(Object.keys(addresses)).toEqual([
      'temporal_address',
      'temporal_ui',
      's3_endpoint',
      's3_bucket',
      'docker_host',
      'default_image',
    ]);
    expect(starts).toEqual([addresses, addresses, addresses]);
    expect(processesNaming(home)).toHaveLength(services.length);
    expect(addresses.temporal_address).not.toBe(shared.temporal_address);
    expect(addresses.s3_endpoint).not.toBe(shared.s3_endpoint);
  });

  test('the Temporal UI answers, and MinIO refuses strangers', async () => {
    expect((await fetch(addresses.temporal_ui)).status).toBe(200);
    expect((await fetch(addresses.s3_endpoint)).status).toBe(403);
    const { secretKey } = stateOf(home, 'minio').settings;
    expect(secretKey).not.toBe(stateOf(process.env.PASSK_TEST_HOME, 'minio').settings.secretKey);
    expect(statSync(join(home, 'minio.json')).mode & 0o777).toBe(0o600);
    expect(processesNaming(secretKey)).toEqual([]);
  });

  test.runIf(process.platform === 'linux')("services listen on loopback and hold none of the caller's keys", () => {
    for (const pid of pids()) expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.toContain('dummy-');
    const descriptors = execFileSync('ls', ['-l', ...pids().map((pid) => `/proc/${pid}/fd/`)], { encoding: 'utf8' });
    const listening = ['tcp', 'tcp6']
      .flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'))
      .map((line) => line.trim().split(/\s+/))
      .filter((fields) => fields[3] === '0A' && descriptors.includes(`socket:[${fields[9]}]`));
    expect(listening.length).toBeGreaterThanOrEqual(3);
    for (const [, address] of listening) expect(address).toMatch(/^(0100007F|0{24}01000000):/);
  });

  test('after kill -9 they come back at the same addresses, with their data', async () => {
    await objects().makeBucket();
    await objects().put('note', Buffer.from('still here'));
    await withWorkflows((workflows) => workflows.start('waits', { taskQueue: 'nobody', workflowId: 'kept' }));
    const killed = pids();
    for (const pid of killed) process.kill(pid, 'SIGKILL');

    expect(await cli.json(['up'])).toEqual(addresses);
    expect(pids().filter((pid) => killed.includes(pid))).toEqual([]);
    expect(String(await objects().get('note'))).toBe('still here');
    expect((await withWorkflows((workflows) => workflows.getHandle('kept').describe())).status.name).toBe('RUNNING');
  });

  test('down stops them all and leaves no mount', async () => {
    expect(await cli.json(['down'])).toEqual({ stopped: services });
    expect(processesNaming(home)).toEqual([]);
    expect(execFileSync('mount', { encoding: 'utf8' })).not.toContain(home);
    expect((await cli.json(['doctor'])).checks).toContainEqual(
      expect.objectContaining({ subject: 'store', status: 'note' }),
    );
  });

  test('after a reboot, a process that has a stale pid is spared, and a taken port is replaced', async () => {
    const bystander = spawn('sleep', ['600']);
    const squatter = createServer().listen(stateOf(home, 'minio').settings.port, '127.0.0.1');
    await once(squatter, 'listening');
    try {
      for (const service of services) {
        const state = stateOf(home, service);
        state.instance.pid = bystander.pid;
        writeFileSync(join(home, `${service}.json`), JSON.stringify(state));
        writeFileSync(join(home, `${service}.pid`), String(bystander.pid));
      }
      expect(await cli.json(['down'])).toEqual({ stopped: [] });
      const earlier = addresses;
      addresses = await cli.json(['up']);

      expect(identify(bystander.pid)).toBeDefined();
      expect(addresses.temporal_address).toBe(earlier.temporal_address);
      expect(addresses.s3_endpoint).not.toBe(earlier.s3_endpoint);
      expect(String(await objects().get('note'))).toBe('still here');
    } finally {
      bystander.kill();
      squatter.close();
    }
  });

  test.runIf(hasPrivateEngine)("down ends what a killed engine left running, and no other engine's", async () => {
    async function startSleeper({ docker_host, default_image }) {
      const docker = await connectDocker(docker_host);
      const container = await docker.createContainer({
        Image: default_image,
        Entrypoint: ['sleep', '600'],
        NetworkDisabled: true,
      });
      await container.start();
      return { container, pid: (await container.inspect()).State.Pid };
    }
    const [ours, theirs] = await Promise.all([addresses, shared].map(startSleeper));
    await using _removing = { [Symbol.asyncDispose]: () => theirs.container.remove({ force: true }) };
    process.kill(pidOf(home, 'docker'), 'SIGKILL');

    await cli.json(['down']);
    expect(processesNaming(stateOf(home, 'docker').settings.socketFolder)).toEqual([]);
    expect(identify(ours.pid)).toBeUndefined();
    expect(identify(theirs.pid)).toBeDefined();
  });
});
