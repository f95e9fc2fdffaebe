const MAX_GRACE_SECONDS = 60;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The agent's own time, which leaves out waiting that is not its doing. It runs from the moment it is made. */
export class AgentClock {
  readonly #limitSeconds: number;
  readonly #onExpiry: () => void;
  /** When it has run, up to the latest pause. */
  readonly #spans: { from: number; to: number }[] = [];
  #bankedMs = 0;
  #runningSince = performance.now();
  #pauses = 0;
  #doubts = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(limitSeconds: number, onExpiry: () => void) {
    this.#limitSeconds = limitSeconds;
    this.#onExpiry = onExpiry;
    this.check();
  }

  get seconds(): number {
    const runningMs = this.#pauses > 0 ? 0 : performance.now() - this.#runningSince;
    return Math.max(0, Math.round(this.#bankedMs + runningMs)) / 1000;
  }

  since(seconds: number): number {
    return Math.max(0, Math.round((this.seconds - seconds) * 1000) / 1000);
  }

  /** Stops the clock as of `since`, a past `performance.now()`, until the returned function is called. */
  pause(since: number = performance.now()): () => void {
    if (this.#pauses++ === 0) {
      const span = { from: this.#runningSince, to: performance.now() };
      this.#spans.push(span);
      this.#bankedMs += span.to - span.from;
    }
    this.#giveBack(since);
    this.check();
    return () => {
      if (--this.#pauses === 0) this.#runningSince = performance.now();
      this.check();
    };
  }

  /** Adds the time that a call took in an earlier attempt. Calls that overlapped then do not add up. */
  catchUp({ at, seconds }: { at: number; seconds: number }): void {
    this.#bankedMs += Math.max(0, Math.min(seconds, at + seconds - this.seconds)) * 1000;
  }

  /**
   * For a model call, whose time is given back if it ends in a provider's fault. The limit waits a while to learn
   * which, so that an outage is not scored as slowness.
   */
  async inDoubt<T>(work: () => Promise<T>): Promise<T> {
    this.#doubts++;
    try {
      return await work();
    } finally {
      this.#doubts--;
    }
  }

  /** Calls back at once if the time is up, and otherwise sets the timer. */
  check(): void {
    clearTimeout(this.#timer);
    if (this.#pauses > 0) return;
    const grace = this.#doubts > 0 ? Math.min(MAX_GRACE_SECONDS, this.#limitSeconds / 2) : 0;
    const leftMs = (this.#limitSeconds + grace - this.seconds) * 1000;
    if (leftMs < 0) this.#onExpiry();
    else this.#timer = setTimeout(() => this.check(), Math.min(leftMs + 1, MAX_TIMER_MS));
  }

  /** Other calls may have paused the clock meanwhile, so the time can lie in several spans. */
  #giveBack(since: number): void {
    for (let span = this.#spans.at(-1); span && span.to > since; span = this.#spans.at(-1)) {
      this.#bankedMs -= span.to - Math.max(span.from, since);
      if (span.from < since) span.to = since;
      else this.#spans.pop();
    }
  }
}
