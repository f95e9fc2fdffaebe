import { concurrencyAfter } from '../core/runs/concurrency.ts';
import type { OpenedRun } from '../core/runs/open-run.ts';
import { type RunEvent, transition } from '../core/runs/transition.ts';
import { EMPTY_TALLY, endedIn, sumTallies, type Tally } from '../core/schemas/progress.ts';
import type { Control } from '../core/schemas/run.ts';
import { isSpent, type Quota, type ShardReport } from './messages.ts';

/** All that a run's workflow knows, and so all that it carries when it continues as new. */
export interface RunState extends OpenedRun, Pick<Control, 'cause' | 'reason'> {
  /** For each version, how many of its trials have errored since one last passed or failed. */
  streaks: number[];
  /** The shards that were open when the workflow continued as new. */
  open?: [shard: number, OpenShard][];
}

interface OpenShard {
  tally: Tally;
  remaining: number;
  /** The last one that it was given. */
  quota: Quota;
}

/** Temporal stalls a workflow at 2,000 open children, and a worker keeps 500 workflows in memory. */
const MAX_OPEN_SHARDS = 400;

export function initialState(opened: OpenedRun): RunState {
  return { ...opened, state: opened.state ?? 'running', reason: null, streaks: new Array(opened.versions).fill(0) };
}

/**
 * Shares a run's concurrency and budget among its shards, and says when the run must stop.
 *
 * Slots go to shards in order, to each as many as it has trials remaining. So at most one shard ever starts a trial in
 * the slot of one that ended, and a slot moves to another shard only along with the spend of the trial that held it.
 */
export class Scheduler {
  readonly run: RunState;
  readonly open: Map<number, OpenShard>;
  /** Events that the store has yet to hear of. */
  readonly unrecorded: RunEvent[] = [];

  constructor(run: RunState) {
    this.run = run;
    this.open = new Map(run.open);
  }

  get tally(): Tally {
    return sumTallies([this.run.tally, ...[...this.open.values()].map((shard) => shard.tally)]);
  }

  get pending(): number {
    return this.run.planned - endedIn(this.tally);
  }

  apply(event: RunEvent): void {
    const next = transition(this.run, event);
    if (next !== this.run || event.type === 'resume' || event.type === 'finish') this.unrecorded.push(event);
    Object.assign(this.run, next);
  }

  /** Opens shards until one is left waiting with no slots, so that hand-over has no gap. */
  openNext(): { shard: number; quota: Quota } | undefined {
    const [next] = this.run.todo;
    if (!next || this.run.state !== 'running' || this.open.size >= MAX_OPEN_SHARDS) return undefined;
    const demands = [...this.open.values()].map((shard) => shard.remaining);
    const beforeLast = demands.slice(0, -1).reduce((sum, demand) => sum + demand, 0);
    const total = this.tally;
    if (beforeLast >= this.#concurrencyAt(total)) return undefined;
    const [shard, remaining] = next;
    const opened = { tally: EMPTY_TALLY, remaining };
    const quota = this.#quotaOf(opened, beforeLast + (demands.at(-1) ?? 0), total);
    this.run.todo.shift();
    this.open.set(shard, { ...opened, quota });
    return { shard, quota };
  }

  /** Returns the quotas that their shards need to hear of, and stops the run if its budget is spent. */
  updateQuotas(): Map<number, Quota> {
    const total = this.tally;
    if ([...this.open.values()].some((shard) => isSpent(this.#quotaOf(shard, 0, total), shard.tally))) {
      this.apply({ type: 'stop', cause: 'budget', reason: `The budget of $${this.run.settings.budget_usd} is spent.` });
    }
    const changed = new Map<number, Quota>();
    let demandBefore = 0;
    for (const [number, shard] of this.open) {
      const quota = this.#quotaOf(shard, demandBefore, total);
      demandBefore += shard.remaining;
      if (!isWorthSending(quota, shard)) continue;
      shard.quota = quota;
      changed.set(number, quota);
    }
    return changed;
  }

  receive({ fault, ...report }: ShardReport): void {
    const shard = this.open.get(report.shard);
    if (!shard) return;
    shard.tally = report.tally;
    shard.remaining = report.remaining;
    if (fault?.stops_run) this.apply({ type: 'stop', cause: 'fault', reason: fault.message });
    const { streaks, versions, repeats } = this.run;
    // Errors come in bursts, so the threshold must exceed the concurrency and the trials of a few broken tasks.
    const threshold = this.#concurrencyAt(this.tally) + Math.min(200, Math.max(50, 3 * repeats));
    for (const { index, errored } of report.ended) {
      const streak = errored ? (streaks[index % versions] ?? 0) + 1 : 0;
      streaks[index % versions] = streak;
      if (streak < threshold) continue;
      const reason = `${streak} trials in a row errored. The last: ${fault?.message}`;
      this.apply({ type: 'stop', cause: 'outage', reason });
    }
  }

  close(number: number): void {
    this.run.tally = sumTallies([this.run.tally, this.open.get(number)?.tally ?? EMPTY_TALLY]);
    this.open.delete(number);
  }

  #concurrencyAt({ passed, failed }: Tally): number {
    return concurrencyAfter(passed + failed, this.run.settings);
  }

  #quotaOf(shard: Omit<OpenShard, 'quota'>, demandBefore: number, total: Tally): Quota {
    const { settings, state } = this.run;
    const concurrency = this.#concurrencyAt(total);
    const slots = Math.max(0, Math.min(shard.remaining, concurrency - demandBefore));
    return { ...settings, concurrency, state, slots, spent_elsewhere_usd: total.spent_usd - shard.tally.spent_usd };
  }
}

/** Every signal lengthens two histories, so a shard hears only what can change what it does. */
function isWorthSending(quota: Quota, { quota: held, remaining }: OpenShard): boolean {
  const terms = ['state', 'concurrency', 'retries', 'budget_usd'] as const;
  if (terms.some((term) => quota[term] !== held[term])) return true;
  if (held.slots >= remaining) return false;
  const spendMatters = quota.budget_usd !== null && quota.slots > 0;
  return quota.slots !== held.slots || (spendMatters && quota.spent_elsewhere_usd > held.spent_elsewhere_usd);
}
