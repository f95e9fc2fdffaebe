import { defineSignal } from '@temporalio/workflow';
import type { Tally } from '../core/schemas/progress.ts';
import type { Control, Settings } from '../core/schemas/run.ts';

/** A shard's share of the run's concurrency and budget. Each lease replaces the one before. */
export interface Lease extends Settings {
  state: Control['state'];
  /** How many trials the shard may have in flight. */
  slots: number;
  spent_elsewhere_usd: number;
}

export interface ShardReport {
  shard: number;
  /** Since the shard opened. */
  tally: Tally;
  /** Trials in flight or yet to start. The shard needs no more slots than that. */
  remaining: number;
  /** The trials that ended since the last report, in that order. */
  ended: { index: number; errored: boolean }[];
  /** Why a trial last errored, and whether every trial would meet the same. */
  fault: { message: string; stops_run: boolean } | null;
}

export const leaseSignal = defineSignal<[Lease]>('lease');
export const reportSignal = defineSignal<[ShardReport]>('shardReport');

/** The run and its shards both ask this, and must agree. The margin keeps binary fractions from deciding. */
export function isSpent(lease: Lease, tally: Tally): boolean {
  return lease.budget_usd !== null && lease.spent_elsewhere_usd + tally.spent_usd >= lease.budget_usd * (1 - 1e-12);
}

export function isEnding({ state }: Pick<Lease, 'state'>): boolean {
  return state === 'stopped' || state === 'cancelled';
}
