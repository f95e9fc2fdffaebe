import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { packagePath } from '../../core/package-path.ts';
import { until } from '../runs/support.ts';
import { folderOf, uniqueName } from '../support/cli.ts';
import { storeConfigOf } from '../support/store.ts';
import { eventsIn, hostAndPort, startRelay } from './support.ts';

const ip = (words) => execFileSync('ip', words.split(' '));

/** Needs root. `inside` gives the arguments for `spawn` that run a program there. */
export function makeNamespace() {
  const name = uniqueName('passk');
  ip(`netns add ${name}`);
  ip(`-n ${name} link set lo up`);
  return {
    name,
    // `ip netns exec` would hide the control groups that a Docker engine needs.
    inside: (...command) => ['nsenter', [`--net=/run/netns/${name}`, ...command]],
    [Symbol.dispose]: () => ip(`netns delete ${name}`),
  };
}

/**
 * A machine of its own for a worker: a network namespace, a Docker engine with no image in it, and one link, over which
 * it reaches only Temporal, the store and the provider. Its key is its name, which tells the provider who is calling.
 */
export async function makeMachine({ cli, addresses, provider, queue }) {
  const namespace = makeNamespace();
  const link = `pk${namespace.name.slice(-10)}`;
  // From the range that is set aside for benchmarks.
  const subnet = `198.${randomInt(18, 20)}.${randomInt(256)}`;
  ip(`link add ${link} type veth peer name uplink netns ${namespace.name}`);
  ip(`address add ${subnet}.1/30 dev ${link}`);
  ip(`link set ${link} up`);
  ip(`-n ${namespace.name} address add ${subnet}.2/30 dev uplink`);
  ip(`-n ${namespace.name} link set uplink up`);

  const store = storeConfigOf(cli);
  const address = { host: `${subnet}.1`, port: 0 };
  const targets = [addresses.temporal_address, store.endpoint, provider.url];
  const relays = await Promise.all(targets.map((target) => startRelay(hostAndPort(target), { address })));
  const [temporal, s3, model] = relays.map(({ port }) => `${address.host}:${port}`);
  const env = {
    PATH: process.env.PATH,
    PASSK_HOME: folderOf(),
    TEMPORAL_ADDRESS: temporal,
    PASSK_S3_ENDPOINT: `http://${s3}`,
    PASSK_S3_BUCKET: store.bucket,
    AWS_ACCESS_KEY_ID: store.accessKey,
    AWS_SECRET_ACCESS_KEY: store.secretKey,
    LOCAL_BASE_URL: `http://${model}/v1`,
    LOCAL_API_KEY: namespace.name,
  };
  const passk = (...args) =>
    spawn(...namespace.inside(process.execPath, packagePath('dist/passk.js'), ...args), {
      env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });

  let worker;
  let log = '';
  return {
    sent: (request) => request.headers.authorization === `Bearer ${namespace.name}`,
    events: () => eventsIn(log),
    async startWorker(slots) {
      worker = passk('worker', `--queue=${queue}`, `--slots=${slots}`, `--memory-mb=${slots * 2048}`);
      worker.stderr.on('data', (text) => {
        log += text;
      });
      await until(() => log.includes('Polling') || worker.exitCode !== null, 300);
      if (worker.exitCode !== null) throw new Error(`The worker ended:\n${log}`);
    },
    kill: () => worker?.kill('SIGKILL'),
    setLink: (state) => ip(`link set ${link} ${state}`),
    async [Symbol.asyncDispose]() {
      worker?.kill('SIGKILL');
      await once(passk('down'), 'exit');
      for (const relay of relays) relay[Symbol.dispose]();
      ip(`link delete ${link}`);
      namespace[Symbol.dispose]();
    },
  };
}
