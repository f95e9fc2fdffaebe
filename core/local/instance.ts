import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { identify, isAlive, type ProcessIdentity } from '../machine/processes.js';
import { plainEnvironment } from '../machine/programs.ts';
import { homePath, passkHome, writeHomeFile } from './home.ts';

const STOP_TIMEOUT_MS = 30_000;

const processSchema = z.object({ pid: z.int().min(2), start: z.string() });
const containerSchema = z.object({ container: z.string(), dockerHost: z.string() });

/** One start of a local service, as a process or as a container. */
export const instanceSchema = z.union([processSchema, containerSchema]);
export type Instance = z.infer<typeof instanceSchema>;

interface ProcessCommand {
  program: string;
  args: string[];
  env?: Record<string, string>;
}

/** Starts a process that outlives this one, with `NAME.pid` and `NAME.log` in the home. */
export async function startProcess(name: string, { program, args, env }: ProcessCommand): Promise<ProcessIdentity> {
  const logPath = homePath(`${name}.log`);
  if (existsSync(logPath)) renameSync(logPath, `${logPath}.1`);
  const log = openSync(logPath, 'a', 0o600);
  const child = spawn(program, args, {
    cwd: passkHome(),
    env: { ...plainEnvironment(), ...env },
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  await once(child, 'spawn');
  child.unref();
  const pid = Number(child.pid);
  writeHomeFile(`${name}.pid`, pid);
  return identify(pid) ?? { pid, start: 'ended at once' };
}

/** Loads Docker's client, which the usual case of a service as a process never needs. */
export async function containersOf(dockerHost: string) {
  const [{ connectDocker, isPrivateEngine }, containers] = await Promise.all([
    import('../sandbox/connect.ts'),
    import('../sandbox/service-container.ts'),
  ]);
  return { ...containers, isPrivateEngine, docker: await connectDocker(dockerHost) };
}

export async function isRunning(instance: Instance): Promise<boolean> {
  if ('pid' in instance) return isAlive(instance);
  const engine = await containersOf(instance.dockerHost).catch(() => undefined);
  return engine?.isContainerRunning(engine.docker, instance.container) ?? false;
}

export async function logOf(name: string, instance: Instance): Promise<string> {
  if ('pid' in instance) return readFileSync(homePath(`${name}.log`), 'utf8');
  const engine = await containersOf(instance.dockerHost);
  return engine.containerLog(engine.docker, instance.container);
}

export async function stopInstance(name: string, instance: Instance): Promise<void> {
  if ('pid' in instance) {
    await stopProcess(instance, ['SIGTERM', 'SIGKILL']);
    rmSync(homePath(`${name}.pid`), { force: true });
  } else if (await isRunning(instance)) {
    const engine = await containersOf(instance.dockerHost);
    await engine.removeServiceContainer(engine.docker, instance.container);
  }
}

export async function stopProcess(identity: ProcessIdentity, signals: NodeJS.Signals[]): Promise<void> {
  for (const signal of signals) {
    try {
      if (isAlive(identity)) process.kill(identity.pid, signal);
    } catch (error) {
      // The process may end between the check and the signal.
      if (isAlive(identity)) throw error;
    }
    const deadline = Date.now() + STOP_TIMEOUT_MS;
    while (isAlive(identity) && Date.now() < deadline) await sleep(20);
  }
  if (isAlive(identity)) throw new Error(`Process ${identity.pid} did not end, even when killed.`);
}
