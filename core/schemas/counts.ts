import { z } from 'zod';
import type { TrialStatus } from './result.ts';
import type { Control } from './run.ts';
import type { TrialEntry } from './trial-records.ts';

export const trialCountsSchema = z.object({
  planned: z.int(),
  passed: z.int(),
  failed: z.int(),
  errored: z.int(),
  pending: z.int(),
  /** Only under `--decide`: the trials that the verdict did not need. */
  skipped: z.int().optional(),
});
type TrialCounts = z.infer<typeof trialCountsSchema>;

/** Counts stored trials by status. To count a run shard by shard, pass the counts so far as `before`. */
export function countTrials(
  entries: readonly { result: { status: TrialStatus }; unasked?: TrialEntry['unasked'] }[],
  before?: TrialCounts,
): TrialCounts {
  const counts: TrialCounts = { planned: 0, passed: 0, failed: 0, errored: 0, pending: 0, ...before };
  counts.planned += entries.length;
  for (const { result, unasked } of entries) {
    if (unasked === 'skipped') counts.skipped = (counts.skipped ?? 0) + 1;
    else counts[result.status]++;
  }
  return counts;
}

export const RUN_STATUSES = ['running', 'paused', 'complete', 'incomplete'] as const;

export function statusOf({ errored, pending }: TrialCounts, state: Control['state']): (typeof RUN_STATUSES)[number] {
  if (errored + pending === 0) return 'complete';
  return state === 'running' || state === 'paused' ? state : 'incomplete';
}
