import { randomBytes } from 'node:crypto';
import { accessSync, constants, existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { ensureDebianProgram, isRootOnDebian } from '../machine/debian.ts';
import { runProgram } from '../machine/programs.ts';
import { chosenEngine, PRIVATE_ENGINE_LABEL, usualSockets } from '../sandbox/docker-host.ts';
import { UsageError } from '../schemas/errors.ts';
import { notice } from '../util/context.ts';
import { homeId, homePath, passkHome, writeHomeFile } from './home.ts';
import { type Instance, startProcess } from './instance.ts';
import { endedSettings, ensureRunning, type LocalService, runningSettings } from './lifecycle.ts';
import { answers } from './network.ts';
import { killOrphans } from './orphans.ts';

/** A socket's path may have 108 bytes, so sockets cannot live in a home of any length. */
const settingsSchema = z.object({ socketFolder: z.string().regex(/^\/run\/passk\/\w+$/) });
type Settings = z.infer<typeof settingsSchema>;

const socketOf = ({ socketFolder }: Settings): string => join(socketFolder, 'docker.sock');
const execRootOf = ({ socketFolder }: Settings): string => join(socketFolder, 'exec');

export const privateEngine: LocalService<Settings> = {
  name: 'docker',
  title: 'The private Docker engine',
  settingsSchema,
  chooseSettings: async (earlier) => earlier ?? { socketFolder: `/run/passk/${randomBytes(6).toString('hex')}` },
  start: async (settings, awaitReady) => awaitReady(await startEngine(settings)),
  healthRequest: (settings) => ({ socketPath: socketOf(settings), path: '/_ping' }),
  afterStop: removeLeftovers,
};

/** The engine that the user chose, or else the first that answers. This starts nothing. */
export async function findDocker(): Promise<string | undefined> {
  const chosen = chosenEngine();
  if (chosen) return chosen.host;
  const running = await runningSettings(privateEngine);
  if (running) return `unix://${socketOf(running)}`;
  for (const socketPath of usualSockets()) {
    if (await answers({ socketPath, path: '/_ping' })) return `unix://${socketPath}`;
  }
  return undefined;
}

/** The URL of a Docker engine. If none answers, root on Debian gets a private one. */
export async function ensureDocker(): Promise<string> {
  const found = await findDocker();
  if (found) return found;
  if (!isRootOnDebian()) throw new UsageError(howToGetDocker());
  await ensureDebianProgram('dockerd', 'docker.io');
  // Under systemd, installing the package has started the system's engine.
  return (await findDocker()) ?? `unix://${socketOf(await ensureRunning(privateEngine))}`;
}

/** Starts the private engine again if `host` is its address and it has crashed. One that was stopped stays stopped. */
export async function restartCrashedDocker(host: string): Promise<void> {
  const settings = await endedSettings(privateEngine);
  // An engine that is stopped removes its socket.
  if (!settings || host !== `unix://${socketOf(settings)}` || !existsSync(socketOf(settings))) return;
  notice('The private Docker engine has crashed. Starting it again.');
  await ensureRunning(privateEngine);
}

export function howToGetDocker(): string {
  const [socket] = usualSockets();
  if (!socket) {
    return 'No Docker engine was found. Install and start one (https://docs.docker.com/get-docker/), or set DOCKER_HOST.';
  }
  try {
    accessSync(socket, constants.W_OK);
    return `No Docker engine answers at ${socket}. Start Docker, or set DOCKER_HOST.`;
  } catch {
    return `You may not use ${socket}. Join the docker group (sudo usermod -aG docker $USER) and log in again.`;
  }
}

async function startEngine(settings: Settings): Promise<Instance> {
  const execRoot = execRootOf(settings);
  await killOrphans(execRoot);
  const pidfile = join(settings.socketFolder, 'dockerd.pid');
  mkdirSync(settings.socketFolder, { recursive: true, mode: 0o700 });
  // dockerd trusts these after a crash: it would refuse to start, or signal whatever has the pid now.
  for (const stale of [pidfile, join(execRoot, 'containerd/containerd.pid')]) rmSync(stale, { force: true });
  writeHomeFile('docker-daemon.json', {
    hosts: [`unix://${socketOf(settings)}`],
    group: 'root',
    labels: [PRIVATE_ENGINE_LABEL],
    pidfile,
    'data-root': homePath('docker'),
    'exec-root': execRoot,
    'containerd-namespace': `passk-${homeId()}`,
    'log-level': 'warn',
    // Sandboxes have no network, so the engine leaves the machine's own alone.
    bridge: 'none',
    iptables: false,
    ip6tables: false,
    'ip-forward': false,
    'ip-masq': false,
  });
  return startProcess('docker', { program: 'dockerd', args: ['--config-file', homePath('docker-daemon.json')] });
}

/** A stopped engine leaves mounts behind, which would keep its folders from being deleted. */
async function removeLeftovers(settings: Settings): Promise<void> {
  await killOrphans(execRootOf(settings));
  const { socketFolder } = settings;
  const folders = [socketFolder, join(realpathSync(passkHome()), 'docker')];
  const mountPoints = readFileSync('/proc/self/mounts', 'utf8')
    .split('\n')
    .map((line) => line.split(' ')[1] ?? '')
    .map((escaped) => escaped.replaceAll(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))))
    .filter((point) => folders.some((folder) => `${point}/`.startsWith(`${folder}/`)));
  for (const point of mountPoints.reverse()) await runProgram('umount', ['--lazy', point]);
  rmSync(socketFolder, { recursive: true, force: true });
}
