import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../schemas/errors.ts';
import { notice } from '../util/context.ts';
import { type Group, join, type Membership } from './presence.ts';
import type { Store } from './store.ts';

const CLAIMS: Group = { path: ['claims'], heartbeatMs: 15_000, expiryMs: 180_000 };
const DELETE_TIMEOUT_MS = 30_000;
const RECHECK_MS = 300;
const RECHECKS_BEFORE_NOTICE = 10;

/**
 * Keeps `rm` and `prune` away from content that is about to be named by a run or a pushed suite. Any number may hold
 * this at once. It waits for a deletion that is under way.
 */
export async function claimForWriting({ objects }: Store): Promise<AsyncDisposable> {
  const claim = await join(objects, CLAIMS, `write.${randomUUID()}`);
  try {
    for (let rechecks = 0; claim.members.some((member) => member.startsWith('delete.')); rechecks++) {
      if (rechecks === RECHECKS_BEFORE_NOTICE) {
        notice('Waiting for `passk rm` or `passk prune` to finish, or for 3 minutes if it was killed…');
      }
      await sleep(RECHECK_MS);
      await claim.renew();
    }
    return claim;
  } catch (error) {
    await claim[Symbol.asyncDispose]();
    throw error;
  }
}

/** Waits until nobody else holds a claim. It releases its own between tries, so that two deleters cannot deadlock. */
export async function claimForDeleting({ objects }: Store): Promise<Membership> {
  const deadline = Date.now() + DELETE_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const claim = await join(objects, CLAIMS, `delete.${randomUUID()}`);
    if (claim.members.length === 1) return claim;
    await claim[Symbol.asyncDispose]();
    await sleep(RECHECK_MS * (1 + 2 * Math.random()));
  }
  throw new UsageError(
    'Nothing was deleted, because another command is creating a run, pushing a suite or deleting. Try again when it ' +
      'is done, or 3 minutes after it was killed.',
  );
}
