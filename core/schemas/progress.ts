import type { Control } from './run.ts';

/** Trials that have ended, and what all attempts have spent. */
export interface Tally {
  passed: number;
  failed: number;
  errored: number;
  spent_usd: number;
}

export const EMPTY_TALLY: Tally = { passed: 0, failed: 0, errored: 0, spent_usd: 0 };

export function sumTallies(tallies: readonly Tally[]): Tally {
  const sum = (field: keyof Tally): number => tallies.reduce((total, tally) => total + tally[field], 0);
  return { passed: sum('passed'), failed: sum('failed'), errored: sum('errored'), spent_usd: sum('spent_usd') };
}

export function endedIn(tally: Tally): number {
  return tally.passed + tally.failed + tally.errored;
}

/** The answer to a shard's `progress` query. It covers this launch alone. */
export interface ShardProgress extends Tally {
  in_flight: number;
}

/** The answer to a run's `progress` query. Shards report in batches, so its counts lag theirs a little. */
export interface Progress extends Tally, Pick<Control, 'state' | 'reason'> {
  planned: number;
  pending: number;
  /** The tally without the open shards. */
  settled: Tally;
  /** The workflow ids of the shards that hold slots. */
  open_shards: string[];
}
