import { randomUUID } from 'node:crypto';
import { keys } from './keys.ts';
import type { Objects } from './objects.ts';

export interface Group {
  /** The parts of its name, which must be safe in a key. */
  path: string[];
  /** How often a member writes its heartbeat. */
  heartbeatMs: number;
  /** A member with no heartbeat for this long counts as gone. */
  expiryMs: number;
}

export interface Membership extends AsyncDisposable {
  /** The names of the live members, this one included, as of the last heartbeat. */
  members: string[];
  /** When the store last answered. */
  renewedAt: number;
  /** Writes a heartbeat now. */
  renew(): Promise<void>;
}

/**
 * Joins a group of processes that share only the store. Each writes before it reads, so of two that join
 * at once at least one sees the other. Only the store's clock is used.
 */
export async function join(objects: Objects, group: Group, name: string = randomUUID()): Promise<Membership> {
  const folder = keys.group(group.path);
  let renewing: Promise<void> | undefined;

  async function heartbeat(): Promise<void> {
    await objects.put(folder + name, Buffer.from('{"format":1}'));
    const heartbeats = await objects.list(folder);
    const now = Math.max(...heartbeats.map(({ modified }) => modified.getTime()));
    const live = heartbeats.filter(({ modified }) => now - modified.getTime() < group.expiryMs);
    membership.members = [...new Set([name, ...live.map(({ key }) => key.slice(folder.length))])];
    membership.renewedAt = Date.now();
    await objects.remove(heartbeats.filter((object) => !live.includes(object)).map(({ key }) => key));
  }

  const membership: Membership = {
    members: [name],
    renewedAt: 0,
    renew() {
      renewing ??= heartbeat().finally(() => {
        renewing = undefined;
      });
      return renewing;
    },
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      // If the heartbeat cannot be deleted, it expires by itself.
      await renewing?.catch(() => {});
      if (Date.now() - membership.renewedAt < 3 * group.heartbeatMs)
        await objects.remove([folder + name]).catch(() => {});
    },
  };
  await membership.renew();
  const timer = setInterval(() => membership.renew().catch(() => {}), group.heartbeatMs).unref();
  return membership;
}
