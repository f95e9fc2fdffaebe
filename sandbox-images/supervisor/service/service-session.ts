import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { wasKilledForMemory } from '../cgroup.ts';
import { Channel, type ChannelMessage } from '../channel.ts';
import { DiskUsage } from '../disk.ts';
import type { Send } from '../frames.ts';
import { wantsCpu } from '../processes.ts';
import { Refusal, type Reply } from '../protocol.ts';
import { attempt, dropGroups, type User } from '../users.ts';
import { writeHosts } from '../workspace.ts';
import { PortWatch } from './port-watch.ts';
import { argvOf, Programs } from './programs.ts';
import type { ServiceCall, ServiceLayout, ServiceMethods, ServiceStart } from './protocol.ts';

const POLL_MS = 25;
const MAX_POLL_MS = 250;
/** A service with no `ready` has started once it is idle this many times in a row, or has been busy for this long. */
const IDLE_POLLS = 4;
const MAX_BUSY_MS = 10_000;
const DISK_CHECK_MS = 100;
const KEPT_ERROR_BYTES = 1000;

/** Handles the worker's calls to a service's container. Each message that it sends continues "The service NAME …". */
export class ServiceSession {
  readonly #send: Send;
  readonly #programs: Programs;
  readonly #memoryBytes: number;
  readonly #channels = new Map<number, Channel>();
  #nextChannel = 0;
  #address = '127.0.0.1';
  #watch: PortWatch | undefined;
  #ownConnections = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(layout: ServiceLayout, send: Send) {
    dropGroups();
    process.umask(0o022);
    writeHosts(layout.hostNames);
    this.#send = send;
    this.#programs = new Programs(layout);
    this.#memoryBytes = layout.memoryBytes;
    const disk = new DiskUsage(layout, runningUsers);
    setInterval(() => disk.isDue() && send({ type: 'disk', volumeBytes: disk.bytesUnseenByEngine() }), DISK_CHECK_MS);
  }

  relay({ channel, event }: ChannelMessage, body: Buffer): void {
    this.#channels.get(channel)?.receive(event, body);
  }

  async answer(call: Exclude<ServiceCall, { method: 'openService' }>): Promise<Reply> {
    switch (call.method) {
      case 'startService':
        await this.#start(call.params);
        return {};
      case 'runInService': {
        const { command, timeoutSeconds, maxOutputBytes } = call.params;
        const { stdout, stderr, ...ended } = await this.#programs.run(command, timeoutSeconds * 1000, maxOutputBytes);
        const errors = stderr.bytes().subarray(-KEPT_ERROR_BYTES).toString();
        return { value: { ...ended, truncated: stdout.truncated, errors }, body: stdout.bytes() };
      }
      case 'connectService':
        await this.#connect(call.params);
        return {};
      case 'watchPort':
        await this.#inTurn(async () => {
          this.#watch = await PortWatch.start(call.params.port);
          this.#ownConnections = 0;
        });
        return {};
      case 'strayConnections':
        return {
          value: await this.#inTurn(async () => (this.#watch ? (await this.#watch.count()) - this.#ownConnections : 0)),
        };
      case 'readLog':
        return { body: this.#programs.readLog() };
      case 'finishLog': {
        const log = this.#programs.finishLog();
        return { value: { truncated: log.truncated }, body: log.bytes() };
      }
    }
  }

  async #start({ entrypoint, command, ready, port, listens, readySeconds }: ServiceStart): Promise<void> {
    const deadline = Date.now() + readySeconds * 1000;
    const argv = [...entrypoint, ...argvOf(command)];
    const taken = listeningPorts();
    let exitCode: number | undefined;
    if (argv.length > 0) {
      // Status 0 is no failure: the command may have put a server in the background, or filled another service.
      void this.#programs.serve(argv).exited.then((code) => {
        exitCode = code;
        if (code !== 0) this.#reportExit('exited', code);
      });
    }
    const waitUntil = async (obstacle: () => Promise<string | undefined>): Promise<void> => {
      for (let pause = POLL_MS; ; pause = Math.min(pause * 1.5, MAX_POLL_MS)) {
        const hasGone = exitCode !== undefined && otherProcesses().length === 0;
        const found = await obstacle();
        if (found === undefined) return;
        if (hasGone) throw new Refusal('image', `exited with status ${exitCode} before it was ready: ${found}`);
        if (Date.now() >= deadline) {
          throw new Refusal('image', `was not ready in ${readySeconds} seconds (ready_seconds): ${found}`);
        }
        await sleep(pause);
      }
    };
    if (port) await waitUntil(async () => ((await this.#findAddress(port)) ? undefined : `port ${port} is closed.`));
    // PostgreSQL's and MySQL's images first run a server with no port to fill the database, and it passes `ready`.
    const awaitsPort = (): boolean =>
      listeningPorts().every((each) => taken.includes(each)) && otherProcesses().length > 0 && Date.now() < deadline;
    while (listens && awaitsPort()) await sleep(2 * POLL_MS);
    if (ready) {
      await waitUntil(async () => {
        const ran = await this.#programs.run(ready, Math.max(deadline - Date.now(), 1000), KEPT_ERROR_BYTES);
        if (ran.exitCode === 0) return undefined;
        const how = ran.timedOut ? 'did not end' : `exited with status ${ran.exitCode}`;
        return `its ready command ${how}.\n${ran.stdout.bytes()}${ran.stderr.bytes()}`.trim();
      });
    }
    if (!port && !ready && argv.length > 0) await untilIdle();
  }

  #reportExit(what: string, exitCode: number): void {
    const message = wasKilledForMemory()
      ? `ran out of its ${this.#memoryBytes / 2 ** 20} MB of memory (memory_mb).`
      : `${what} with status ${exitCode}.`;
    this.#send({ type: 'broken', cause: 'crashed', message });
  }

  /** A server that listens on "localhost" may have chosen either address. */
  async #findAddress(port: number): Promise<boolean> {
    for (const address of ['127.0.0.1', '::1']) {
      const socket = await dial(port, address).catch(() => undefined);
      if (!socket) continue;
      socket.destroy();
      this.#address = address;
      return true;
    }
    return false;
  }

  async #connect({ listener, to }: ServiceMethods['connectService']): Promise<void> {
    if ('command' in to) {
      const { child, exited } = this.#programs.serve(argvOf(to.command), { overStreams: true });
      void exited.then((code) => this.#reportExit('lost its MCP server, which exited', code));
      if (child.stdout && child.stdin) this.#hand(listener, child.stdout, child.stdin);
      return;
    }
    const socket = await this.#inTurn(() => {
      this.#ownConnections += 1;
      return dial(to.port, this.#address);
    }).catch((error: Error) => {
      throw new Refusal('image', `could not be reached at its MCP port: ${error.message}`);
    });
    this.#hand(listener, socket, socket);
  }

  /** A connection that is made while the watch starts or counts would be in only one of the two counts. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  #hand(listener: number, output: Readable, input: Writable): void {
    const id = this.#nextChannel++;
    const channel = new Channel(id, this.#send);
    this.#channels.set(id, channel);
    this.#send({ type: 'connection', listener, channel: id });
    output.pipe(channel).pipe(input);
    for (const stream of [output, input]) stream.on('error', () => channel.destroy());
    channel.on('close', () => {
      this.#channels.delete(id);
      output.destroy();
      input.destroy();
    });
  }
}

async function dial(port: number, host: string): Promise<Socket> {
  const socket = connect({ port, host, noDelay: true });
  await once(socket, 'connect');
  return socket;
}

/** The TCP ports on which anything in the trial listens, in hexadecimal. */
function listeningPorts(): string[] {
  const table = ['tcp', 'tcp6'].map((name) => attempt(() => readFileSync(`/proc/net/${name}`, 'utf8'))).join('');
  return table.match(/\w{4}(?= 0+:0000 0A )/g) ?? [];
}

function otherProcesses(): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);
}

/** An image's entry point may become any user. */
function runningUsers(): User[] {
  const owners = otherProcesses().flatMap((pid) => attempt(() => statSync(`/proc/${pid}`)) ?? []);
  return [...new Map(owners.map(({ uid, gid }) => [uid, { uid, gid }])).values()];
}

async function untilIdle(): Promise<void> {
  const deadline = Date.now() + MAX_BUSY_MS;
  for (let idle = 0; idle < IDLE_POLLS && Date.now() < deadline; ) {
    await sleep(POLL_MS);
    idle = otherProcesses().some(wantsCpu) ? 0 : idle + 1;
  }
}
