import { EventEmitter, once } from 'node:events';
import type { ActivitySlotInfo, CustomSlotSupplier } from '@temporalio/worker';

/**
 * Decides when a worker asks for another trial: while it is open, has a slot, and has memory for one like the last.
 * What a trial needs is known only once it has arrived, so one that turns out larger waits here for its memory.
 */
export class Capacity {
  readonly slots: number;
  readonly memoryMb: number;
  heldMb = 0;
  inFlight = 0;
  /** Polls under way and trials that have arrived. */
  #permits = 0;
  #lastNeedMb: number;
  #isOpen = true;
  readonly #waiting: object[] = [];
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(limits: { slots: number; memoryMb: number; usualNeedMb: number }) {
    this.slots = limits.slots;
    this.memoryMb = limits.memoryMb;
    this.#lastNeedMb = limits.usualNeedMb;
  }

  readonly supplier: CustomSlotSupplier<ActivitySlotInfo> = {
    type: 'custom',
    reserveSlot: async (_context, signal) => {
      while (!this.#hasRoom()) await once(this.#changes, 'change', { signal });
      this.#permits++;
      return {};
    },
    // Only eager dispatch asks this, and trials never go that way.
    tryReserveSlot: () => null,
    markSlotUsed: () => {},
    releaseSlot: () => {
      this.#permits--;
      this.#changes.emit('change');
    },
  };

  setOpen(open: boolean): void {
    this.#isOpen = open;
    this.#changes.emit('change');
  }

  /** First come, first served. A trial that needs more than there is runs alone. */
  async hold(wantedMb: number, signal: AbortSignal): Promise<Disposable> {
    const needMb = Math.min(wantedMb, this.memoryMb);
    const turn = {};
    this.#lastNeedMb = needMb;
    this.#waiting.push(turn);
    try {
      while (this.#waiting[0] !== turn || this.heldMb + needMb > this.memoryMb) {
        await once(this.#changes, 'change', { signal });
      }
      this.heldMb += needMb;
      this.inFlight++;
    } finally {
      this.#waiting.splice(this.#waiting.indexOf(turn), 1);
      this.#changes.emit('change');
    }
    return {
      [Symbol.dispose]: () => {
        this.heldMb -= needMb;
        this.inFlight--;
        this.#changes.emit('change');
      },
    };
  }

  #hasRoom(): boolean {
    const expectedMb = (this.#permits - this.inFlight + 1) * this.#lastNeedMb;
    const fits = this.#permits === 0 || this.heldMb + expectedMb <= this.memoryMb;
    return this.#isOpen && this.#permits < this.slots && this.#waiting.length === 0 && fits;
  }
}
