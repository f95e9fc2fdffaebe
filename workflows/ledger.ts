import type { OpenedRun } from '../activities/bookkeeping.ts';
import { EMPTY_TALLY, endedIn, sumTallies, type Tally } from '../core/schemas/progress.ts';
import type { Control } from '../core/schemas/run.ts';
import { isEnding, isSpent, type Lease, type ShardReport } from './lease.ts';

/** All that a run's workflow knows while no shard is open, and so all that it carries when it continues as new. */
export interface Books extends Omit<OpenedRun, 'state'>, Pick<Control, 'state' | 'reason'> {
  /** For each version, how many of its trials have errored since one last passed or failed. */
  streaks: number[];
}

/** Temporal stalls a workflow at 2,000 open children, and a worker keeps 500 workflows in memory. */
const MAX_OPEN_SHARDS = 400;

interface OpenShard {
  tally: Tally;
  remaining: number;
  /** The last one that it was given. */
  lease: Lease;
}

export function openBooks(opened: OpenedRun): Books {
  return { state: 'running', ...opened, reason: null, streaks: new Array(opened.versions).fill(0) };
}

/**
 * Shares a run's concurrency and budget among its shards, and says when the run must stop.
 *
 * Slots go to shards in order, to each as many as it has trials remaining. So at most one shard ever starts a trial in
 * the slot of one that ended, and a slot moves to another shard only along with the spend of the trial that held it.
 */
export class Ledger {
  readonly books: Books;
  readonly open = new Map<number, OpenShard>();

  constructor(books: Books) {
    this.books = books;
  }

  get tally(): Tally {
    return sumTallies([this.books.tally, ...[...this.open.values()].map((shard) => shard.tally)]);
  }

  get pending(): number {
    return this.books.planned - endedIn(this.tally);
  }

  /** Opens shards until one is left waiting with no slots, so that hand-over has no gap. */
  openNext(): { shard: number; lease: Lease } | undefined {
    const [next] = this.books.todo;
    if (!next || this.books.state !== 'running' || this.open.size >= MAX_OPEN_SHARDS) return undefined;
    const demands = [...this.open.values()].map((shard) => shard.remaining);
    const beforeLast = demands.slice(0, -1).reduce((sum, demand) => sum + demand, 0);
    const total = this.tally;
    if (beforeLast >= this.#concurrencyAt(total)) return undefined;
    const [shard, remaining] = next;
    const opened = { tally: EMPTY_TALLY, remaining };
    const lease = this.#leaseOf(opened, beforeLast + (demands.at(-1) ?? 0), total);
    this.books.todo.shift();
    this.open.set(shard, { ...opened, lease });
    return { shard, lease };
  }

  /** Gives the leases that their shards need to hear of, and stops the run if its budget is spent. */
  renewLeases(): [shard: number, lease: Lease][] {
    this.#enforceBudget();
    const renewed: [number, Lease][] = [];
    const total = this.tally;
    let demandBefore = 0;
    for (const [number, shard] of this.open) {
      const lease = this.#leaseOf(shard, demandBefore, total);
      demandBefore += shard.remaining;
      if (!isNews(lease, shard)) continue;
      shard.lease = lease;
      renewed.push([number, lease]);
    }
    return renewed;
  }

  note(report: ShardReport): void {
    const shard = this.open.get(report.shard);
    if (!shard) return;
    shard.tally = report.tally;
    shard.remaining = report.remaining;
    if (report.fault?.stops_run) this.stop(report.fault.message);
    const { streaks, versions } = this.books;
    const outageStreak = this.#outageStreak();
    for (const { index, errored } of report.ended) {
      const streak = errored ? (streaks[index % versions] ?? 0) + 1 : 0;
      streaks[index % versions] = streak;
      if (streak >= outageStreak) this.stop(`${streak} trials in a row errored. The last: ${report.fault?.message}`);
    }
  }

  close(number: number): void {
    this.books.tally = sumTallies([this.books.tally, this.open.get(number)?.tally ?? EMPTY_TALLY]);
    this.open.delete(number);
  }

  /** The first reason stands. */
  stop(reason: string): void {
    if (!isEnding(this.books)) Object.assign(this.books, { state: 'stopped', reason });
  }

  /**
   * Trials that error are slow to, so they gather in the slots and end together; and a task's trials are neighbours.
   * A streak means an outage only once it is longer than those two explain.
   */
  #outageStreak(): number {
    return this.#concurrencyAt(this.tally) + Math.min(200, Math.max(50, 3 * this.books.repeats));
  }

  /**
   * Each score earns a slot, so a slow model soon gets more, and a broken run never does. Under a budget it stays as it
   * is, since every trial in flight can overshoot.
   */
  #concurrencyAt({ passed, failed }: Tally): number {
    const { concurrency, concurrency_ceiling, budget_usd } = this.books.settings;
    if (!concurrency_ceiling || budget_usd !== null) return concurrency;
    return Math.max(concurrency, Math.min(concurrency_ceiling, concurrency + passed + failed));
  }

  #enforceBudget(): void {
    const total = this.tally;
    if (![...this.open.values()].some((shard) => isSpent(this.#leaseOf(shard, 0, total), shard.tally))) return;
    this.stop(`The budget of $${this.books.settings.budget_usd} is spent.`);
  }

  #leaseOf(shard: Omit<OpenShard, 'lease'>, demandBefore: number, total: Tally): Lease {
    const { settings, state } = this.books;
    const concurrency = this.#concurrencyAt(total);
    const slots = Math.max(0, Math.min(shard.remaining, concurrency - demandBefore));
    return { ...settings, concurrency, state, slots, spent_elsewhere_usd: total.spent_usd - shard.tally.spent_usd };
  }
}

/** Every signal lengthens two histories, so a shard hears only what can change what it does. */
function isNews(lease: Lease, { lease: held, remaining }: OpenShard): boolean {
  const terms = ['state', 'concurrency', 'retries', 'budget_usd'] as const;
  if (terms.some((term) => lease[term] !== held[term])) return true;
  if (held.slots >= remaining) return false;
  const spendMatters = lease.budget_usd !== null && lease.slots > 0;
  return lease.slots !== held.slots || (spendMatters && lease.spent_elsewhere_usd > held.spent_elsewhere_usd);
}
