import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { until } from '../runs/support.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

/** These tests share a bucket, so that the default image is sent to the store only once. */
const BUCKET = 'test-fleet';

export const NO_KEY = { LOCAL_BASE_URL: '', LOCAL_API_KEY: '' };

/** A queue of its own, a provider whose `script` may be swapped, and workers that are killed when it is closed. */
export async function fleetOf(script, settings = {}) {
  const fleet = { script, queue: uniqueName('queue') };
  const provider = await startProvider((request) => fleet.script(request));
  const cli = createCli({ ...provider.env, PASSK_S3_BUCKET: BUCKET, ...settings });
  const started = [];

  function start(args, options) {
    started.push(cli.start(args, options));
    return started.at(-1);
  }

  async function startWorker(flags = [], env = {}) {
    const worker = start(['worker', '--queue', fleet.queue, '--listen', 0, ...flags], { env });
    const events = () => eventsIn(worker.output.stderr);
    const polling = () => events().find(({ message }) => message.startsWith('Polling'));
    await until(() => polling() || worker.child.exitCode !== null);
    if (!polling()) throw new Error(`The worker ended:\n${worker.output.stderr}`);
    const get = (path) => fetch(`http://127.0.0.1:${polling().port}${path}`);
    const metric = async (name) => {
      const lines = (await (await get('/metrics')).text()).split('\n');
      return Number(lines.find((line) => line.startsWith(`${name} `)).slice(name.length));
    };
    return { ...worker, events, get, metric };
  }

  return Object.assign(fleet, {
    cli,
    provider,
    start,
    startWorker,
    async [Symbol.asyncDispose]() {
      for (const { child } of started) child.kill('SIGKILL');
      await provider.close();
    },
  });
}

/** The whole lines of a worker's log. */
export function eventsIn(log) {
  const lines = log.split('\n').slice(0, -1);
  return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
}

/** Passes connections on to `target`, but for those that come or are open while it is cut, or that say `dropsAt`. */
export async function startRelay(target, options = {}) {
  const { address = { host: '127.0.0.1', port: 0 }, server = createServer(), dropsAt } = options;
  const sockets = new Set();
  let isCut = false;
  // A TLS server announces a connection twice: as it comes, and once it is secure.
  server.on('setSecureContext' in server ? 'secureConnection' : 'connection', (incoming) => {
    if (isCut) return incoming.destroy();
    const outgoing = connect({ ...target, allowHalfOpen: true });
    incoming.allowHalfOpen = true;
    for (const [from, to] of [
      [incoming, outgoing],
      [outgoing, incoming],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
      from.pipe(to);
    }
    if (dropsAt) incoming.on('data', (bytes) => bytes.includes(dropsAt) && incoming.destroy(new Error('Dropped')));
  });
  await once(server.listen(address), 'listening');
  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }
  return {
    port: server.address().port,
    cut,
    restore() {
      isCut = false;
    },
    [Symbol.dispose]() {
      cut();
      server.close();
    },
  };
}

export function hostAndPort(address) {
  const { hostname, port } = new URL(address.includes('://') ? address : `tcp://${address}`);
  return { host: hostname, port: Number(port) };
}
