import { setTimeout as sleep } from 'node:timers/promises';
import type { RateShare, SharedRates } from '../core/models/types.ts';
import type { RateLimit } from '../core/schemas/suite.ts';
import type { Objects } from '../core/store/objects.ts';
import { join, type Membership } from '../core/store/presence.ts';
import { hashBytes } from '../core/util/hash.ts';

const HEARTBEAT_MS = 1_000;
/** Until its place expires, a killed worker's share goes unused. */
const EXPIRY_MS = 20_000;
/** A worker that has not called a model for this long leaves its share to the others. */
const IDLE_MS = 10_000;

/** This worker's place among those that call one model. */
interface Place {
  joined: Promise<Membership>;
  calls: number;
  idle?: NodeJS.Timeout;
}

/** Splits each stated rate limit evenly among the workers of a store that are calling that model. */
export class StoreSharedRates implements SharedRates {
  readonly #objects: Objects;
  readonly #places = new Map<string, Place>();

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  async take(model: string, whole: RateLimit): Promise<RateShare> {
    const place = this.#places.get(model) ?? { joined: this.#join(model), calls: 0 };
    this.#places.set(model, place);
    place.calls++;
    clearTimeout(place.idle);
    const callers = await place.joined.catch(async (error: unknown) => {
      await this.#leave(model, place);
      throw error;
    });
    const partOf = (rate: number | undefined): number | undefined => rate && rate / callers.members.length;
    return {
      // These are getters, since workers come and go while a call waits for its turn.
      rateLimit: {
        get requests_per_minute() {
          return partOf(whole.requests_per_minute);
        },
        get tokens_per_minute() {
          return partOf(whole.tokens_per_minute);
        },
      },
      [Symbol.dispose]: () => {
        if (--place.calls === 0) place.idle = setTimeout(() => this.#leave(model, place), IDLE_MS).unref();
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#places].map(([model, place]) => this.#leave(model, place)));
  }

  async #join(model: string): Promise<Membership> {
    const group = { path: ['rates', hashBytes(model)], heartbeatMs: HEARTBEAT_MS, expiryMs: EXPIRY_MS };
    const callers = await join(this.#objects, group);
    // The others make room at their next heartbeat.
    if (callers.members.length > 1) await sleep(1.5 * HEARTBEAT_MS);
    return callers;
  }

  async #leave(model: string, place: Place): Promise<void> {
    clearTimeout(place.idle);
    if (this.#places.get(model) === place) this.#places.delete(model);
    await (await place.joined.catch(() => undefined))?.[Symbol.asyncDispose]();
  }
}
