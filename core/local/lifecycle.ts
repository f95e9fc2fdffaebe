import type { RequestOptions } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { withLock } from '../machine/lock.js';
import { isAlive } from '../machine/processes.js';
import { lastLines } from '../machine/programs.ts';
import { homePath, makeHomeFolder, readHomeFile, writeHomeFile } from './home.ts';
import { type Instance, instanceSchema, isRunning, logOf, stopInstance } from './instance.ts';
import { answers } from './network.ts';

/** Whoever starts a service holds its lock until it answers, so one that is found silent under the lock is stuck. */
const READY_TIMEOUT_MS = { started: 120_000, found: 10_000 };

/** Records a started instance, and resolves once it answers. Rejects, with the end of its log, if it ends first. */
export type AwaitReady = (instance: Instance) => Promise<void>;

/** A service that passk runs on this machine. Its settings, such as ports and passwords, last from start to start. */
export interface LocalService<Settings> {
  /** Names its files in the home: the data folder, and `.json`, `.pid`, `.log` and `.lock`. */
  name: string;
  title: string;
  settingsSchema: z.ZodType<Settings>;
  chooseSettings(earlier: Settings | undefined): Promise<Settings>;
  start(settings: Settings, awaitReady: AwaitReady): Promise<void>;
  /** A request that gets 200 once the service is ready. */
  healthRequest(settings: Settings): RequestOptions;
  afterStop?(settings: Settings): Promise<void>;
}

interface State<Settings> {
  settings: Settings;
  instance: Instance;
}

function readState<Settings>(service: LocalService<Settings>): State<Settings> | undefined {
  const schema = z.object({ settings: service.settingsSchema, instance: instanceSchema });
  return readHomeFile(`${service.name}.json`, schema);
}

/** The service's settings if it is up and ready. Starts nothing. */
export async function runningSettings<Settings>(service: LocalService<Settings>): Promise<Settings | undefined> {
  const state = readState(service);
  if (!state || ('pid' in state.instance && !isAlive(state.instance))) return undefined;
  return (await answers(service.healthRequest(state.settings))) ? state.settings : undefined;
}

/** The service's settings if it once ran and no longer does. */
export async function endedSettings<Settings>(service: LocalService<Settings>): Promise<Settings | undefined> {
  const state = readState(service);
  return state && !(await isRunning(state.instance)) ? state.settings : undefined;
}

/** Rejects if the service is running but does not answer, as when it is frozen or its disk has failed. */
export async function requireNotStuck<Settings>(service: LocalService<Settings>): Promise<void> {
  const state = readState(service);
  if (!state || !(await isRunning(state.instance))) return;
  if (!(await answers(service.healthRequest(state.settings)))) throw stuckError(service.title);
}

function stuckError(title: string): Error {
  return new Error(`${title} is running but does not answer. Run \`passk down\`, then try again.`);
}

export async function ensureRunning<Settings>(service: LocalService<Settings>): Promise<Settings> {
  const running = await runningSettings(service);
  if (running) return running;
  makeHomeFolder(service.name);
  return withLock(homePath(`${service.name}.lock`), async () => {
    const earlier = readState(service);
    if (earlier && (await becomesReady(service, earlier, READY_TIMEOUT_MS.found))) return earlier.settings;
    const settings = await service.chooseSettings(earlier?.settings);
    await service.start(settings, async (instance) => {
      writeHomeFile(`${service.name}.json`, { settings, instance });
      if (await becomesReady(service, { settings, instance }, READY_TIMEOUT_MS.started)) return;
      const log = lastLines(await logOf(service.name, instance));
      throw new Error(`${service.title} exited during start-up. The end of its log:\n${log}`);
    });
    return settings;
  });
}

/** Waits while the instance is starting or dying. False once it has gone. */
async function becomesReady<Settings>(
  service: LocalService<Settings>,
  state: State<Settings>,
  ms: number,
): Promise<boolean> {
  const deadline = Date.now() + ms;
  while (await isRunning(state.instance)) {
    if (await answers(service.healthRequest(state.settings))) return true;
    if (Date.now() > deadline) throw stuckError(service.title);
    await sleep(20);
  }
  return false;
}

/** Stops the service and keeps its data. Says whether it was running. */
export async function stopService<Settings>(service: LocalService<Settings>): Promise<boolean> {
  if (!readState(service)) return false;
  return withLock(homePath(`${service.name}.lock`), async () => {
    const state = readState(service);
    if (!state) return false;
    const wasRunning = await isRunning(state.instance);
    await stopInstance(service.name, state.instance);
    await service.afterStop?.(state.settings);
    return wasRunning;
  });
}
