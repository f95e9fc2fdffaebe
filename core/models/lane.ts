import type { RateLimit } from '../schemas/suite.ts';

const MINUTE_MS = 60_000;

export interface Entry {
  signal: AbortSignal;
  rateLimit: RateLimit | undefined;
  /** A guess, which `Slot.release` corrects. */
  tokens: number;
  /** A call that is being tried again goes before new ones. */
  again: boolean;
}

export interface Slot {
  succeeded(): void;
  /** Gives how long the model has been throttled with no call getting through, in milliseconds. */
  throttled(): number;
  /** Without a count, the guess stands. */
  release(tokensUsed?: number): void;
}

interface Waiter extends Entry {
  admit(slot: Slot): void;
}

/**
 * The way to one model. Calls go at once until the provider throttles; then the number in flight is halved, and grows
 * by one with each round of successes. Stated rates space the calls evenly, as providers also limit bursts.
 */
export class Lane {
  #limit = Number.POSITIVE_INFINITY;
  #inFlight = 0;
  /** Counts the halvings, so that one burst of refusals halves once. */
  #round = 0;
  #throttledSince: number | undefined;
  #requestsFreeAt = 0;
  #tokensFreeAt = 0;
  #waiters: Waiter[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** A slot at once where the way is clear. */
  enter(entry: Entry): Slot | Promise<Slot> {
    const idle = this.#inFlight === 0 && this.#waiters.length === 0;
    if (idle && !entry.again) this.#throttledSince = undefined;
    if (this.#waiters.length === 0 && this.#waitMs() <= 0) return this.#open(entry);

    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiters = this.#waiters.filter((other) => other !== waiter);
        this.#admit();
        reject(entry.signal.reason);
      };
      const admit = (slot: Slot): void => {
        entry.signal.removeEventListener('abort', leave);
        resolve(slot);
      };
      const waiter = { ...entry, admit };
      entry.signal.addEventListener('abort', leave, { once: true });
      if (entry.again) this.#waiters.unshift(waiter);
      else this.#waiters.push(waiter);
      this.#admit();
    });
  }

  #waitMs(): number {
    if (this.#inFlight + 1 > this.#limit) return Number.POSITIVE_INFINITY;
    return Math.max(this.#requestsFreeAt, this.#tokensFreeAt) - performance.now();
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (let waiter = this.#waiters[0]; waiter; waiter = this.#waiters[0]) {
      const waitMs = this.#waitMs();
      if (waitMs > 0) {
        if (Number.isFinite(waitMs)) this.#timer = setTimeout(() => this.#admit(), Math.min(waitMs, MINUTE_MS));
        return;
      }
      this.#waiters.shift();
      waiter.admit(this.#open(waiter));
    }
  }

  #open({ rateLimit, tokens }: Entry): Slot {
    const round = this.#round;
    const msPerToken = MINUTE_MS / (rateLimit?.tokens_per_minute ?? Number.POSITIVE_INFINITY);
    this.#inFlight++;
    this.#requestsFreeAt = performance.now() + MINUTE_MS / (rateLimit?.requests_per_minute ?? Number.POSITIVE_INFINITY);
    this.#tokensFreeAt = performance.now() + tokens * msPerToken;

    return {
      succeeded: () => {
        this.#limit += 1 / this.#limit;
        this.#throttledSince = undefined;
      },
      throttled: () => {
        if (round === this.#round) {
          this.#round++;
          this.#limit = Math.max(1, Math.min(this.#limit, this.#inFlight) / 2);
        }
        this.#throttledSince ??= performance.now();
        return performance.now() - this.#throttledSince;
      },
      release: (tokensUsed = tokens) => {
        this.#inFlight--;
        this.#tokensFreeAt += (tokensUsed - tokens) * msPerToken;
        this.#admit();
      },
    };
  }
}
