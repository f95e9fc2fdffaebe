import pLimit from 'p-limit';
import type { Report } from '../core/report/types.ts';
import { type RunOverview, readOverview } from '../core/runs/read-overview.ts';
import { readReport } from '../core/runs/read-report.ts';
import type { Result, TrialStatus } from '../core/schemas/result.ts';
import type { Trace } from '../core/schemas/trace.ts';
import { connectStore, openRun } from './open-store.ts';
import { resolveRun, resolveTrial } from './run-reference.ts';

/** The newest runs, and how many older ones there are. */
export async function listRuns(limit?: number): Promise<{ runs: RunOverview[]; older: number }> {
  const store = await connectStore();
  const ids = await store.runs.listIds();
  const newest = ids.slice(0, limit);
  const overviews = await pLimit(4).map(newest, (id) => readOverview(store, id));
  return { runs: overviews.filter((overview) => overview !== undefined), older: ids.length - newest.length };
}

export async function readRunReport(reference: string): Promise<Report> {
  const { store, run } = await openRun(reference);
  return readReport(store, run);
}

/** Gives the results of `RUN[:VERSION]` shard by shard, so that a run of any size takes little memory. */
export async function streamResults(reference: string, status?: TrialStatus): Promise<AsyncIterable<Result[]>> {
  const store = await connectStore();
  const { run, version } = await resolveRun(store, reference);
  const wanted = (result: Result): boolean =>
    (!version || result.agent_config.version === version.name) && (!status || result.status === status);
  async function* batches(): AsyncGenerator<Result[]> {
    for await (const entries of store.entries.readRun(run)) {
      const kept = entries.filter(({ unasked }) => unasked !== 'skipped');
      yield kept.map(({ result }) => result).filter(wanted);
    }
  }
  return batches();
}

export async function readTrial(reference: string, taskId: string, trial: number): Promise<Trace & { result: Result }> {
  const { trace, entry } = await resolveTrial(await connectStore(), reference, taskId, trial);
  return { ...trace, result: entry.result };
}
