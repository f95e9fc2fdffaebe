import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { environment } from '../util/context.ts';
import { withLock } from './lock.js';

/** A path in the cache, which holds files that are slow to make and safe to delete. All homes share it. */
export function cachePath(name: string): string {
  return resolve(environment().XDG_CACHE_HOME || join(homedir(), '.cache'), 'passk', name);
}

/** Runs `work` under a lock in the cache, so that two commands never make the same thing at once. */
export async function withCacheLock<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  const path = cachePath(`${name}.lock`);
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw new UsageError(`${messageOf(cause)}. Set XDG_CACHE_HOME to a folder that you can write to.`, { cause });
  });
  return withLock(path, work);
}
