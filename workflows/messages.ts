import { defineSignal } from '@temporalio/workflow';
import type { Tally } from '../core/schemas/progress.ts';
import type { Control, Settings } from '../core/schemas/run.ts';

/** What the run tells a shard: its share of the concurrency and the budget. Each quota replaces the one before. */
export interface Quota extends Settings {
  state: Control['state'];
  /** How many trials the shard may have in flight. */
  slots: number;
  spent_elsewhere_usd: number;
}

/** What a shard tells the run. */
export interface ShardReport {
  shard: number;
  /** Since the shard opened. */
  tally: Tally;
  /** Trials in flight or yet to start. The shard needs no more slots than that. */
  remaining: number;
  /** The trials that ended since the last report, in order, without those that say nothing about an outage. */
  ended: { index: number; errored: boolean }[];
  /** Why a trial last errored, and whether every trial would meet the same. */
  fault: { message: string; stops_run: boolean } | null;
  /** Only from a detached shard, which the run cannot await. */
  detached?: { workflowId: string; closing: boolean };
}

// A signal's name is part of stored histories, and so cannot change.
export const quotaSignal = defineSignal<[Quota]>('lease');
export const reportSignal = defineSignal<[ShardReport]>('shardReport');

/** The run and its shards both ask this, and must agree. The margin keeps binary fractions from deciding. */
export function isSpent(quota: Quota, tally: Tally): boolean {
  return quota.budget_usd !== null && quota.spent_elsewhere_usd + tally.spent_usd >= quota.budget_usd * (1 - 1e-12);
}
