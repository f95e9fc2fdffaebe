// This file and processes.js are JavaScript with no dependency, because deploy/install.js uses them before tsx exists.
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify, isAlive, pidNamespace } from './processes.js';

const HEARTBEAT_MS = 2_000;
const STALE_MS = 30_000;

/**
 * Runs `work` while no other process holds the lock at `path`. A killed holder frees it at once. A holder in another
 * container or on another machine cannot be looked up, so it counts as dead 30 s after its last heartbeat.
 *
 * The lock is a folder with one file, named after its holder. A rename onto a folder succeeds only while that folder is
 * empty, and removing a dead holder's file can never remove a live holder's.
 *
 * @template Result
 * @param {string} path
 * @param {() => Promise<Result>} work
 * @returns {Promise<Result>}
 */
export async function withLock(path, work) {
  const candidate = `${path}-${randomUUID()}`;
  await mkdir(candidate, { recursive: true });
  const holder = [process.pid, identify(process.pid)?.start, pidNamespace(), basename(candidate)].join('_');
  await writeFile(join(candidate, holder), '');
  while (!(await tryToTake(candidate, path))) {
    await removeDeadHolder(path);
    await sleep(20);
    await touch(join(candidate, holder));
  }
  const heartbeat = setInterval(() => touch(join(path, holder)).catch(() => {}), HEARTBEAT_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rm(join(path, holder), { force: true });
  }
}

/** @type {(file: string) => Promise<void>} */
const touch = (file) => utimes(file, new Date(), new Date());

/** @type {(candidate: string, path: string) => Promise<boolean>} */
async function tryToTake(candidate, path) {
  try {
    await rename(candidate, path);
    return true;
  } catch (error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    if (code === 'ENOTEMPTY' || code === 'EEXIST') return false;
    throw error;
  }
}

/** @type {(path: string) => Promise<void>} */
async function removeDeadHolder(path) {
  for (const holder of await readdir(path)) {
    const [pid, start = '', namespace] = holder.split('_');
    const file = join(path, holder);
    const isDead = namespace === pidNamespace() ? !isAlive({ pid: Number(pid), start }) : await isStale(file);
    if (isDead) await rm(file, { force: true });
  }
}

/** @type {(file: string) => Promise<boolean>} */
async function isStale(file) {
  const stats = await stat(file).catch(() => undefined);
  return stats !== undefined && Date.now() - stats.mtimeMs > STALE_MS;
}
