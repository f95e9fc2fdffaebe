import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { shardCount, shardOf } from '../schemas/plan.ts';
import type { Run } from '../schemas/run.ts';
import type { TrialEntry } from '../schemas/trial-records.ts';

export const workOrderSchema = z.strictObject({
  run_id: z.string(),
  /** `unfinished` takes both pending and errored trials. */
  take: z.enum(['unfinished', 'errored', 'pending']),
  shards: z.array(z.int().min(0)).optional(),
  /** A command has marked the run as running already, so a pause or cancel in the store came later, and stands. */
  marked: z.boolean().optional(),
});
/** Which of a stored run's trials a workflow is to run. */
export type WorkOrder = z.infer<typeof workOrderSchema>;

export function isTaken(
  { index, result, unasked }: TrialEntry,
  { take, shards }: Omit<WorkOrder, 'run_id'>,
  run: Run,
): boolean {
  if (unasked === 'skipped' || (shards && !shards.includes(shardOf(run, index)))) return false;
  return take === 'unfinished' ? result.status === 'pending' || result.status === 'errored' : result.status === take;
}

export function checkShards(run: Run, shards: readonly number[] = []): void {
  const unknown = shards.find((shard) => shard >= shardCount(run));
  if (unknown === undefined) return;
  throw new UsageError(`Run ${run.run_id} has no shard ${unknown}. Its shards are 0 to ${shardCount(run) - 1}.`);
}
