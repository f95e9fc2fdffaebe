const TICK_MS = 500;
/** A worker or a sandbox that is silent for this long was frozen. Shorter delays stay on the clock. */
const FREEZE_MS = 2_000;
/** A freeze of this length may have made an agent's own time-outs fire. */
const LONG_FREEZE_MS = 5_000;

/** Measures the agent's own time, which leaves out waiting that it did not cause. It starts when it is made. */
export class AgentClock {
  readonly limitSeconds: number;
  readonly #onExpiry: () => void;
  /** The periods in which it has run, up to the latest pause, as `performance.now()` values. */
  readonly #spans: { from: number; to: number }[] = [];
  /** Its reading at the start of each wait whose time may still be given back. */
  readonly #provisional = new Set<{ at: number }>();
  #closedMs = 0;
  #runningSince = performance.now();
  #lastRead = performance.now();
  #pauses = 0;
  #longestFreezeMs = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(limitSeconds: number, onExpiry: () => void) {
    this.limitSeconds = limitSeconds;
    this.#onExpiry = onExpiry;
    this.check();
  }

  get seconds(): number {
    const now = this.#now();
    const runningMs = this.#pauses > 0 ? 0 : now - this.#runningSince;
    return Math.max(0, Math.round(this.#closedMs + runningMs)) / 1000;
  }

  /** Whether the worker or the sandbox has been frozen for long while the clock ran. */
  get sawFreeze(): boolean {
    return this.#longestFreezeMs >= LONG_FREEZE_MS;
  }

  since(seconds: number): number {
    return Math.max(0, Math.round((this.seconds - seconds) * 1000) / 1000);
  }

  /** Stops the clock as of `since`, a past `performance.now()`, until the returned function is called. */
  pause(since?: number): () => void {
    const now = this.#now();
    if (this.#pauses++ === 0) this.#closeSpan(now);
    this.#giveBack(since ?? now);
    this.check();
    return () => {
      const resumed = this.#now();
      if (--this.#pauses === 0) this.#runningSince = resumed;
      this.check();
    };
  }

  /** Adds the time that a call took in an earlier attempt. Calls that overlapped then do not add up. */
  catchUp({ at, seconds }: { at: number; seconds: number }): void {
    const missing = Math.max(0, Math.min(seconds, at + seconds - this.seconds));
    this.#closedMs += missing * 1000;
  }

  /**
   * For a wait whose time is given back if it turns out to be an outage. Time cannot run out during it, so `work`
   * must have a deadline of its own.
   */
  async provisionally<T>(work: () => Promise<T>): Promise<T> {
    const wait = { at: this.seconds };
    this.#provisional.add(wait);
    try {
      return await work();
    } finally {
      this.#provisional.delete(wait);
    }
  }

  /** Pings the sandbox until `signal` fires, and gives back the time in which it or its engine was frozen. */
  watchForFreezes(ping: () => Promise<unknown>, signal: AbortSignal): void {
    const timer = setInterval(() => {
      if (signal.aborted) clearInterval(timer);
      // A trial that is waiting for something else loses nothing to a freeze, and most trials wait for a model.
      else if (this.#pauses === 0 && this.#provisional.size === 0) void this.provisionally(() => this.#ping(ping));
    }, TICK_MS).unref();
  }

  /** Calls back at once if the time is up, and otherwise sets the timer. */
  check(): void {
    clearTimeout(this.#timer);
    if (this.#pauses > 0) return;
    const settled = Math.min(this.seconds, ...Array.from(this.#provisional, ({ at }) => at));
    const leftMs = (this.limitSeconds - settled) * 1000;
    if (leftMs < 0) this.#onExpiry();
    else this.#timer = setTimeout(() => this.check(), this.#provisional.size ? TICK_MS : Math.min(leftMs + 1, TICK_MS));
  }

  async #ping(ping: () => Promise<unknown>): Promise<void> {
    const sent = performance.now();
    let resume: (() => void) | undefined;
    const overdue = setTimeout(() => {
      resume = this.pause(sent);
    }, FREEZE_MS);
    // A sandbox that has broken reports that through its own signal.
    await ping().catch(() => {});
    clearTimeout(overdue);
    this.#longestFreezeMs = Math.max(this.#longestFreezeMs, performance.now() - sent);
    resume?.();
  }

  /** A running clock is read at every tick, so a long gap between two readings means that the worker was frozen. */
  #now(): number {
    const now = performance.now();
    if (this.#pauses === 0 && now - this.#lastRead > FREEZE_MS) {
      this.#closeSpan(this.#lastRead);
      this.#runningSince = now;
      this.#longestFreezeMs = Math.max(this.#longestFreezeMs, now - this.#lastRead);
    }
    this.#lastRead = now;
    return now;
  }

  #closeSpan(to: number): void {
    this.#spans.push({ from: this.#runningSince, to });
    this.#closedMs += to - this.#runningSince;
  }

  /** Other calls may have paused the clock meanwhile, so the time can lie in several spans. */
  #giveBack(since: number): void {
    for (let span = this.#spans.at(-1); span && span.to > since; span = this.#spans.at(-1)) {
      this.#closedMs -= span.to - Math.max(span.from, since);
      if (span.from < since) span.to = since;
      else this.#spans.pop();
    }
  }
}
