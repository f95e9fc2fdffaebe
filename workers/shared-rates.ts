import { setTimeout as sleep } from 'node:timers/promises';
import type { CallOptions, Models } from '../core/models/types.ts';
import type { Objects } from '../core/store/objects.ts';
import { join, type Membership } from '../core/store/presence.ts';
import { hashBytes } from '../core/util/hash.ts';

const HEARTBEAT_MS = 1_000;
/** Until its place lapses, a killed worker's share goes unused. */
const EXPIRY_MS = 20_000;
/** A worker that has not called a model for this long leaves its share to the others. */
const IDLE_MS = 10_000;

interface Share {
  joined: Promise<Membership>;
  calls: number;
  idle?: NodeJS.Timeout;
}

/** Splits each stated rate limit evenly among the workers of a store that are calling that model. */
export function withSharedRates(models: Models, objects: Objects): Models {
  const shares = new Map<string, Share>();

  async function takeShare(model: string): Promise<Membership> {
    const callers = await join(objects, {
      path: ['rates', hashBytes(model)],
      heartbeatMs: HEARTBEAT_MS,
      expiryMs: EXPIRY_MS,
    });
    // The others make room at their next beat.
    if (callers.members.length > 1) await sleep(1.5 * HEARTBEAT_MS);
    return callers;
  }

  async function giveUp(model: string, share: Share): Promise<void> {
    clearTimeout(share.idle);
    if (shares.get(model) === share) shares.delete(model);
    await (await share.joined.catch(() => undefined))?.[Symbol.asyncDispose]();
  }

  async function within<T>(
    model: string,
    options: CallOptions,
    send: (options: CallOptions) => Promise<T>,
  ): Promise<T> {
    const { rateLimit } = options;
    if (!rateLimit) return send(options);
    const share = shares.get(model) ?? { joined: takeShare(model), calls: 0 };
    shares.set(model, share);
    share.calls++;
    clearTimeout(share.idle);
    try {
      const resumeClock = options.pauseClock?.(performance.now());
      const callers = await share.joined.finally(resumeClock).catch(async (error: unknown) => {
        await giveUp(model, share);
        throw error;
      });
      const partOf = (rate: number | undefined): number | undefined => rate && rate / callers.members.length;
      // Getters, since workers come and go while a call waits for its turn.
      const part = {
        get requests_per_minute() {
          return partOf(rateLimit.requests_per_minute);
        },
        get tokens_per_minute() {
          return partOf(rateLimit.tokens_per_minute);
        },
      };
      return await send({ ...options, rateLimit: part });
    } finally {
      if (--share.calls === 0) share.idle = setTimeout(() => giveUp(model, share), IDLE_MS).unref();
    }
  }

  return {
    check: models.check,
    call: (call, options) => within(call.model, options, (shared) => models.call(call, shared)),
    callAside: (call, options) => within(call.model, options, (shared) => models.callAside(call, shared)),
    async close() {
      await Promise.all([models.close(), ...[...shares].map(([model, share]) => giveUp(model, share))]);
    },
  };
}
