import type { RateLimit } from '../schemas/suite.ts';

const MINUTE_MS = 60_000;

interface SlotRequest {
  signal: AbortSignal;
  rateLimit: RateLimit | undefined;
  /** An estimate, which `Slot.release` corrects. */
  tokens: number;
  /** Retries go ahead of new calls. */
  isRetry: boolean;
}

export interface Slot {
  succeeded(): void;
  /** Gives how long the model has been throttled with no call getting through, in milliseconds. */
  throttled(): number;
  /** Without a count, the estimate stands. */
  release(tokensUsed?: number): void;
}

interface Waiter extends SlotRequest {
  admit(slot: Slot): void;
}

/**
 * Limits the calls to one model. Calls start at once until the provider throttles. Then the number in flight is halved,
 * and grows by one with each round of successes. A configured rate spaces calls evenly, as providers also limit bursts.
 */
export class RateLimiter {
  #limit = Number.POSITIVE_INFINITY;
  #inFlight = 0;
  /** Counts the halvings, so that a burst of 429s halves the limit only once. */
  #round = 0;
  #throttledSince: number | undefined;
  #requestsFreeAt = 0;
  #tokensFreeAt = 0;
  #waiters: Waiter[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** Returns a promise only if the call has to wait. */
  acquire(request: SlotRequest): Slot | Promise<Slot> {
    const idle = this.#inFlight === 0 && this.#waiters.length === 0;
    if (idle && !request.isRetry) this.#throttledSince = undefined;
    if (this.#waiters.length === 0 && this.#waitMs() <= 0) return this.#open(request);

    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiters = this.#waiters.filter((other) => other !== waiter);
        this.#admit();
        reject(request.signal.reason);
      };
      const admit = (slot: Slot): void => {
        request.signal.removeEventListener('abort', leave);
        resolve(slot);
      };
      const waiter = { ...request, admit };
      request.signal.addEventListener('abort', leave, { once: true });
      if (request.isRetry) this.#waiters.unshift(waiter);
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

  #open({ rateLimit, tokens }: SlotRequest): Slot {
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
