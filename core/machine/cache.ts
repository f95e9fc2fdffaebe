import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { environment } from '../util/context.ts';

/** A place for what is slow to make and safe to delete. Every PASSK_HOME of this user shares it. */
export function cachePath(name: string): string {
  return resolve(environment().XDG_CACHE_HOME || join(homedir(), '.cache'), 'passk', name);
}
