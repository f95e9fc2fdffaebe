import { z } from 'zod';
import type { RunTask } from './run.ts';

/** What a run under `--decide` has asked for once this round ends. The counts are totals, for every version. */
const roundSchema = z.object({
  /** Every task has had this many trials, or all that it plans. Rates and tests of noise go by these trials alone. */
  trials: z.int().positive(),
  /** Tasks that looked broken, and so have had more, in this round or an earlier one. */
  reruns: z.array(z.object({ task_id: z.string(), trials: z.int().positive() })),
});
export type Round = z.infer<typeof roundSchema>;

export const roundsSchema = z.object({
  format: z.literal(1),
  rounds: z.array(roundSchema).min(1),
  /** No further round follows, so the trials that no round asked for are skipped. */
  ended: z.boolean(),
});
export type Rounds = z.infer<typeof roundsSchema>;

/** How many of each task's trials have been asked for by the end of a round. */
export function trialsAskedBy(round: Round): (task: Pick<RunTask, 'task_id' | 'trials'>) => number {
  const reruns = new Map(round.reruns.map(({ task_id, trials }) => [task_id, trials]));
  return (task) => Math.min(task.trials, Math.max(round.trials, reruns.get(task.task_id) ?? 0));
}
