import { findTemporal } from '../../core/local/temporal.ts';
import type { Report, TrialCounts } from '../../core/report/types.ts';
import { stateAt } from '../../core/runs/state.ts';
import { isLive } from '../../core/runs/transition.ts';
import { countTrials, statusOf } from '../../core/schemas/counts.ts';
import type { Control, Run } from '../../core/schemas/run.ts';
import { sumUsd } from '../../core/schemas/totals.ts';
import { openRun } from '../open-store.ts';

export interface RunStatus extends Omit<Control, 'updated_at'> {
  run_id: string;
  suite: string;
  status: Report['status'];
  /** Whether a worker answers for a run that is going on. Null once it has ended. */
  polled: boolean | null;
  last_active_at: string;
  trials: TrialCounts;
  spent_usd: number;
  shards: (TrialCounts & { shard: number })[];
  /** Commonest first. */
  errors: { message: string; trials: number; task_id: string; shard: number }[];
}

export async function readStatus(reference: string): Promise<RunStatus> {
  const { store, run } = await openRun(reference);
  // Temporal is asked first, so that the counts of a run that is said to have ended are its last. One that was
  // cancelled or has stopped may still have trials in flight.
  const isFinished = (await store.runs.getControl(run.run_id)).state === 'finished';
  const polled = !isFinished && (await isPolled(run));
  const stored = await store.runs.getControl(run.run_id);
  const { updated_at, ...control } = polled ? stored : stateAt(stored, Date.now());
  const { state } = control;

  const shards: RunStatus['shards'] = [];
  const errors = new Map<string, RunStatus['errors'][number]>();
  let trials = countTrials([]);
  let spent_usd = 0;
  for await (const entries of store.entries.readRun(run)) {
    const shard = shards.length;
    shards.push({ shard, ...countTrials(entries) });
    trials = countTrials(entries, trials);
    spent_usd = sumUsd([spent_usd, ...entries.map((entry) => entry.spent_usd)]);
    for (const { error: message, task_id } of entries.map((entry) => entry.result)) {
      if (message === undefined) continue;
      const known = errors.get(message) ?? { message, trials: 0, task_id, shard };
      errors.set(message, { ...known, trials: known.trials + 1 });
    }
  }

  const workflowStatus = state === 'paused' ? 'paused' : 'running';
  return {
    ...control,
    run_id: run.run_id,
    suite: run.suite.name,
    status: polled ? workflowStatus : statusOf(trials, state),
    polled: polled || (isLive(stored) ? false : null),
    last_active_at: updated_at,
    trials,
    spent_usd,
    shards,
    errors: [...errors.values()].sort((a, b) => b.trials - a.trials),
  };
}

/** With Temporal down, nobody polls. */
async function isPolled(run: Run): Promise<boolean> {
  const temporal = await findTemporal();
  if (!temporal) return false;
  const { RunWorkflow } = await import('./workflow.ts');
  await using workflow = new RunWorkflow(temporal, run);
  const open = await workflow.describeOurs().catch(() => undefined);
  return open !== undefined && (await workflow.isServed(open));
}
