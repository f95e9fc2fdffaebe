import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { identify, isAlive } from './processes.ts';

/**
 * Runs `work` while no other process of this machine holds the lock at `path`. A killed holder frees it at once.
 *
 * The lock is a folder with one file, named after its holder. A rename onto a folder succeeds only while that is
 * empty, and removing a dead holder's file can never remove a live holder's.
 */
export async function withLock<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw new UsageError(`${messageOf(cause)}. Set PASSK_HOME and XDG_CACHE_HOME to folders that you can write to.`);
  });
  const claim = await mkdtemp(`${path}-`);
  const holder = `${process.pid}_${identify(process.pid)?.start}_${basename(claim)}`;
  await writeFile(join(claim, holder), '');
  while (!(await take(claim, path))) {
    await removeDeadHolder(path);
    await sleep(20);
  }
  try {
    return await work();
  } finally {
    await rm(join(path, holder), { force: true });
  }
}

async function take(claim: string, path: string): Promise<boolean> {
  try {
    await rename(claim, path);
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTEMPTY' || code === 'EEXIST') return false;
    throw error;
  }
}

async function removeDeadHolder(path: string): Promise<void> {
  for (const holder of await readdir(path)) {
    const [pid, start = ''] = holder.split('_');
    if (!isAlive({ pid: Number(pid), start })) await rm(join(path, holder), { force: true });
  }
}
