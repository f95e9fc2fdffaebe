import { findTemporal } from '../../core/local/index.ts';
import { statusOf } from '../../core/report/build-report.ts';
import type { Report, TrialCounts } from '../../core/report/types.ts';
import { EMPTY_TALLY, endedIn, sumTallies, type Tally, tallyOf } from '../../core/schemas/progress.ts';
import { type Control, isLive, type Run } from '../../core/schemas/run.ts';
import { sumUsd } from '../../core/schemas/totals.ts';
import type { Store } from '../../core/store/store.ts';

export interface RunStatus extends Omit<Control, 'updated_at'> {
  run_id: string;
  suite: string;
  status: Report['status'];
  /** Whether a worker answers for a run that is going on. Null once it has ended. */
  polled: boolean | null;
  trials: TrialCounts;
  spent_usd: number;
  shards: (TrialCounts & { shard: number })[];
  /** Commonest first. */
  errors: { message: string; trials: number; task_id: string; shard: number }[];
}

export async function readStatus(store: Store, run: Run): Promise<RunStatus> {
  // Asked first, so that the counts of a run that is said to have ended are its last. One that was cancelled or has
  // stopped may still have trials in flight.
  const isFinished = (await store.runs.getControl(run.run_id)).state === 'finished';
  const polled = !isFinished && (await isPolled(run));
  const { updated_at: _updated, ...control } = await store.runs.getControl(run.run_id);
  const { state } = control;

  const shards: RunStatus['shards'] = [];
  const errors = new Map<string, RunStatus['errors'][number]>();
  let total = EMPTY_TALLY;
  let planned = 0;
  for await (const entries of store.entries.readRun(run)) {
    const shard = shards.length;
    const tally = sumTallies(entries.map(tallyOf));
    shards.push({ shard, ...countsOf(tally, entries.length) });
    total = sumTallies([total, tally]);
    planned += entries.length;
    for (const { error: message, task_id } of entries.map((entry) => entry.result)) {
      if (message === undefined) continue;
      const known = errors.get(message) ?? { message, trials: 0, task_id, shard };
      errors.set(message, { ...known, trials: known.trials + 1 });
    }
  }

  const trials = countsOf(total, planned);
  const workflowStatus = state === 'paused' ? 'paused' : 'running';
  return {
    ...control,
    run_id: run.run_id,
    suite: run.suite.name,
    status: polled ? workflowStatus : statusOf(trials, state),
    polled: polled || (isLive(control) ? false : null),
    trials,
    spent_usd: sumUsd([total.spent_usd]),
    shards,
    errors: [...errors.values()].sort((a, b) => b.trials - a.trials),
  };
}

function countsOf(tally: Tally, planned: number): TrialCounts {
  const { passed, failed, errored } = tally;
  return { planned, passed, failed, errored, pending: planned - endedIn(tally) };
}

/** With Temporal down, nobody polls. */
async function isPolled(run: Run): Promise<boolean> {
  const temporal = await findTemporal();
  if (!temporal) return false;
  const { Launches } = await import('./launches.ts');
  await using launches = new Launches(temporal, run);
  const launch = await launches.findOurs().catch(() => undefined);
  return launch !== undefined && (await launches.isPolled(launch));
}
