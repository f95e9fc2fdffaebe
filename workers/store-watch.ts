import { EventEmitter, once } from 'node:events';
import { Declined } from '../activities/trials.ts';
import { Fault } from '../core/schemas/errors.ts';
import type { Membership } from '../core/store/presence.ts';

const CHECK_MS = 1_000;
/** Three beats of the roll call. */
const SILENCE_MS = 15_000;

/** Knows whether a worker reaches the store. Work that it took without it would wait, while other workers could do it. */
export class StoreWatch implements Disposable {
  /** Why the store cannot be used. */
  trouble: string | undefined;
  readonly #changes = new EventEmitter();
  readonly #timer: NodeJS.Timeout;

  constructor(roll: Membership, onChange: (trouble: string | undefined) => void) {
    this.#timer = setInterval(() => {
      const trouble = Date.now() - roll.renewedAt > SILENCE_MS ? 'The store does not answer' : undefined;
      if (trouble === this.trouble) return;
      this.trouble = trouble;
      this.#changes.emit('change');
      onChange(trouble);
    }, CHECK_MS);
  }

  async until(state: 'silent' | 'answering'): Promise<void> {
    while ((this.trouble ? 'silent' : 'answering') !== state) await once(this.#changes, 'change');
  }

  /** Does a part of a trial, or declines the trial where the store is silent. */
  async orDecline<Value>(work: () => Promise<Value>): Promise<Value> {
    // A poll that was under way when the store fell silent still brings a trial.
    if (this.trouble) throw new Declined(this.trouble);
    try {
      return await work();
    } catch (error) {
      throw error instanceof Fault && error.source === 'store' && this.trouble ? new Declined(this.trouble) : error;
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}
