import type { Run } from '../schemas/run.ts';
import { sumUsd } from '../schemas/totals.ts';
import type { JournalCall, Journal as StoredJournal } from '../schemas/trial-records.ts';
import type { TrialStore } from '../store/trials.ts';

const WRITE_DELAY_MS = 2_000;

/** Where an attempt looks for replies that are already paid for, and notes what it pays. */
export interface Memory {
  recall(requestHash: string): JournalCall | undefined;
  remember(call: JournalCall): void;
  spend(usd: number | null): void;
}

/** A trial's model calls and spend, stored every few seconds so that a later attempt carries on from them. */
export class Journal implements Memory {
  readonly #write: (journal: StoredJournal) => Promise<void>;
  readonly #remove: () => Promise<void>;
  readonly #calls: JournalCall[];
  readonly #unreplayed: JournalCall[];
  #spentUsd: number;
  #stored: boolean;
  #changed = false;
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<void> = Promise.resolve();

  constructor(trials: TrialStore, run: Run, index: number, earlier: StoredJournal | undefined) {
    this.#write = (journal) => trials.putJournal(run, index, journal);
    this.#remove = () => trials.removeJournal(run, index);
    this.#calls = earlier?.calls ?? [];
    this.#unreplayed = [...this.#calls];
    this.#spentUsd = earlier?.spent_usd ?? 0;
    this.#stored = earlier !== undefined;
  }

  get spentUsd(): number {
    return this.#spentUsd;
  }

  recall(requestHash: string): JournalCall | undefined {
    const at = this.#unreplayed.findIndex((call) => call.request_hash === requestHash);
    return at < 0 ? undefined : this.#unreplayed.splice(at, 1)[0];
  }

  remember(call: JournalCall): void {
    this.#calls.push(call);
    this.#writeSoon();
  }

  spend(usd: number | null): void {
    if (!usd) return;
    this.#spentUsd = sumUsd([this.#spentUsd, usd]);
    this.#writeSoon();
  }

  /** Raises the spend to a total that a stored record shows. */
  spentAtLeast(usd: number): void {
    this.#spentUsd = Math.max(this.#spentUsd, usd);
  }

  /** Never rejects: a lost journal costs money, but must not cost a trial. */
  flush(): Promise<void> {
    if (this.#takeChange()) {
      this.#stored = true;
      this.#writing = this.#writing
        .then(() => this.#write({ format: 1, spent_usd: this.#spentUsd, calls: this.#calls }))
        .catch(() => undefined);
    }
    return this.#writing;
  }

  /** Removes the journal, once the trial has its result. */
  async discard(): Promise<void> {
    this.#takeChange();
    await this.#writing;
    if (this.#stored) await this.#remove().catch(() => undefined);
  }

  #writeSoon(): void {
    this.#changed = true;
    this.#timer ??= setTimeout(() => this.flush(), WRITE_DELAY_MS);
  }

  #takeChange(): boolean {
    const changed = this.#changed;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#changed = false;
    return changed;
  }
}
