import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { sourceOf } from '../../core/local/distribution.ts';
import { MINIO_DISTRIBUTION } from '../../core/local/minio.ts';
import { TEMPORAL_DISTRIBUTION } from '../../core/local/temporal.ts';
import { findProgram } from '../../core/machine/programs.ts';
import { packagePath } from '../../core/package-path.ts';
import { makeNamespace } from '../fleet/machines.ts';
import { until } from '../runs/support.ts';
import { hasPrivateEngine, shared } from '../services/support.ts';
import { folderOf } from '../support/cli.ts';

/** Naming one that the tests' engine already has saves its build. */
const WORKER_IMAGE = process.env.PASSK_WORKER_IMAGE ?? 'passk-worker-test';
const plain = { PATH: process.env.PATH, HOME: folderOf(), DOCKER_BUILDKIT: '0' };

async function run(program, args, env = {}) {
  const options = { env: { ...plain, ...env }, maxBuffer: 2 ** 26 };
  const failed = ({ message, stdout }) => Promise.reject(new Error(`${message}\n${stdout?.slice(-3_000)}`));
  return (await promisify(execFile)(program, args, options).catch(failed)).stdout;
}

const dockerAt =
  (host) =>
  (...args) =>
    run('docker', ['--host', host, ...args]);

/** On the tests' own engine, which can reach the npm registry, from a base that trusts what this machine trusts. */
async function buildWorkerImage() {
  const docker = dockerAt(shared.docker_host);
  const { NODE_EXTRA_CA_CERTS: authorities } = process.env;
  const trust = authorities ? 'COPY ca.pem /\nENV NODE_EXTRA_CA_CERTS=/ca.pem' : '';
  const base = folderOf({
    Dockerfile: `FROM ${shared.default_image}\n${trust}`,
    'ca.pem': authorities ? readFileSync(authorities) : '',
  });
  await docker('build', '--tag', `${WORKER_IMAGE}-base`, base);
  const recipe = ['--file', packagePath('deploy/worker.Dockerfile'), '--build-arg', `BASE_IMAGE=${WORKER_IMAGE}-base`];
  await docker('build', '--network=host', '--tag', WORKER_IMAGE, ...recipe, packagePath('.'));
}

/** An engine with Docker's usual bridges and firewall rules, all of which stay inside the namespace. */
async function startEngine(namespace) {
  const folder = folderOf({ 'daemon.json': {} });
  const socket = join(folder, 'docker.sock');
  const places = ['data-root', 'exec-root', 'pidfile'].map((name) => `--${name}=${join(folder, name[0])}`);
  const flags = [
    `--host=unix://${socket}`,
    `--config-file=${folder}/daemon.json`,
    `--containerd-namespace=${namespace.name}`,
  ];
  const engine = spawn(...namespace.inside('dockerd', ...flags, ...places), {
    env: plain,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  engine.stderr.on('data', (text) => {
    log += text;
  });
  const ended = once(engine, 'exit');
  await until(() => log.includes('API listen on') || engine.exitCode !== null);
  if (engine.exitCode !== null) throw new Error(`The engine did not start:\n${log.slice(-2_000)}`);
  return { socket, host: `unix://${socket}`, [Symbol.asyncDispose]: () => engine.kill() && ended };
}

async function buildServiceImage(docker, distribution) {
  const { program } = distribution;
  const context = folderOf({
    Dockerfile: `FROM ${shared.default_image}\nCOPY ${program} /usr/local/bin/\nENTRYPOINT ["${program}"]`,
  });
  copyFileSync(sourceOf(distribution).program, join(context, program));
  await docker('build', '--tag', `local-${program}`, context);
  return `local-${program}`;
}

test.runIf(hasPrivateEngine && findProgram('docker-compose'))(
  'the Compose stack runs the starter suite, has no default password, and keeps its data',
  { timeout: 1_800_000 },
  async () => {
    using namespace = makeNamespace();
    await using engine = await startEngine(namespace);
    const docker = dockerAt(engine.host);
    if (!process.env.PASSK_WORKER_IMAGE) await buildWorkerImage();
    const transfer = 'docker --host "$1" save "$3" "$4" | docker --host "$2" load';
    await run('sh', ['-c', transfer, 'sh', shared.docker_host, engine.host, WORKER_IMAGE, shared.default_image]);

    const settings = {
      DOCKER_HOST: engine.host,
      PASSK_DOCKER_SOCKET: engine.socket,
      PASSK_WORKER_IMAGE: WORKER_IMAGE,
      PASSK_TEMPORAL_IMAGE: await buildServiceImage(docker, TEMPORAL_DISTRIBUTION),
      PASSK_MINIO_IMAGE: await buildServiceImage(docker, MINIO_DISTRIBUTION),
    };
    const login = { AWS_ACCESS_KEY_ID: 'passk', AWS_SECRET_ACCESS_KEY: randomBytes(20).toString('hex') };
    const file = ['--file', packagePath('deploy/compose.yaml'), '--env-file', '/dev/null'];
    await expect(run('docker-compose', [...file, 'config'], settings)).rejects.toThrow('for MinIO');
    const compose = (...args) => run('docker-compose', [...file, ...args], { ...settings, ...login });
    await using _stack = { [Symbol.asyncDispose]: () => compose('down', '--volumes') };
    const up = () =>
      compose('up', '--wait', '--no-build', '--pull=never').catch(async (error) => {
        const health = await docker('inspect', '--format={{json .State}}', 'passk-temporal-1', 'passk-worker-1');
        throw new Error(`${error.message}\n${await compose('logs', '--tail=20')}\n${health}`);
      });
    await up();

    const services = { TEMPORAL_ADDRESS: '127.0.0.1:7233', PASSK_S3_ENDPOINT: 'http://127.0.0.1:9000' };
    const inside = (...args) =>
      run(...namespace.inside(process.execPath, ...args), { ...settings, ...login, ...services });
    const passk = (...args) => inside(packagePath('dist/passk.js'), ...args);
    const suite = join(folderOf(), 'starter');
    await passk('init', suite);
    await passk('push', suite);
    const report = JSON.parse(await passk('run', 'starter', '--queue', 'passk', '--json'));
    expect(report).toMatchObject({ status: 'complete', trials: { passed: report.trials.planned } });
    expect(await compose('logs', 'worker')).toContain(`"run_id":"${report.run_id}"`);

    await compose('down');
    await up();
    expect(JSON.parse(await compose('exec', '-T', 'worker', 'passk', 'report', 'latest', '--json')).trials).toEqual(
      report.trials,
    );
    const page = `http://127.0.0.1:8233/api/v1/namespaces/default/workflows/${report.run_id}`;
    expect(await inside('-e', `fetch('${page}').then((reply) => reply.text()).then(console.log)`)).toContain(
      'COMPLETED',
    );
  },
);
