const BUSY_PER_CPU = 2;
/** A command that has been busy for this long may never end, so it no longer keeps every other from starting. */
const LONG_MS = 30_000;

/**
 * Limits how many sandboxes use the CPU at once, so that load does not make commands miss their time limits.
 * A sandbox is busy from when a command starts or gets a reply, until that command ends or is seen to be waiting.
 */
export class Cores<Holder> {
  readonly #limit: number;
  /** When each sandbox became busy. */
  readonly #busy = new Map<Holder, number>();
  readonly #queue = new Map<Holder, () => void>();
  #timer: NodeJS.Timeout | undefined;

  constructor(cpus: number) {
    this.#limit = cpus * BUSY_PER_CPU;
  }

  /** Returns a promise only if the sandbox must queue for a core. */
  enter(holder: Holder): Promise<void> | undefined {
    if (this.#busy.has(holder) || (this.#queue.size === 0 && this.#waitMs() <= 0)) return void this.markBusy(holder);
    const admitted = new Promise<void>((resolve) => this.#queue.set(holder, resolve));
    this.#admit();
    return admitted;
  }

  markBusy(holder: Holder): void {
    if (!this.#busy.has(holder)) this.#busy.set(holder, performance.now());
  }

  markIdle(holder: Holder): void {
    if (this.#busy.delete(holder)) this.#admit();
  }

  /** Forgets a sandbox that has closed, and ends its wait. */
  leave(holder: Holder): void {
    this.#queue.get(holder)?.();
    this.#queue.delete(holder);
    this.#busy.delete(holder);
    this.#admit();
  }

  #waitMs(): number {
    if (this.#busy.size < this.#limit) return 0;
    return Math.max(...this.#busy.values()) + LONG_MS - performance.now();
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (const [holder, admit] of this.#queue) {
      const waitMs = this.#waitMs();
      if (waitMs > 0) {
        this.#timer = setTimeout(() => this.#admit(), waitMs);
        return;
      }
      this.#queue.delete(holder);
      this.markBusy(holder);
      admit();
    }
  }
}
