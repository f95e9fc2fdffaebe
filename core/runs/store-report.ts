import { z } from 'zod';
import type { Report, Verdict } from '../report/types.ts';
import { isObject } from '../schemas/json.ts';
import type { Run } from '../schemas/run.ts';
import { keys } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { readReport } from './read-report.ts';

/** Raise this in each release that changes a report's fields or how a figure or a verdict is worked out. */
const REVISION = 1;

/** What a run's workflow ends with: enough to read in the Temporal UI, and small whatever the run's size. */
export interface RunOutcome extends Pick<Report, 'run_id' | 'status' | 'trials'> {
  /** Null where the run has no gate. */
  verdict: Verdict | null;
  report_key: string;
}

export async function storeReport(store: Store, run: Run): Promise<RunOutcome> {
  const report = await readReport(store, run);
  const report_key = keys.report(run.run_id);
  await store.documents.put(report_key, { ...report, revision: REVISION });
  const { run_id, status, trials, gate } = report;
  return { run_id, status, trials, verdict: gate?.verdict ?? null, report_key };
}

/** A complete run's results never change, so the report that it ended with stands, unless another release made it. */
export async function findStoredReport(store: Store, run: Run): Promise<Report | undefined> {
  const stored = await store.documents.get(keys.report(run.run_id), z.custom<Report & { revision?: number }>(isObject));
  return stored?.revision === REVISION && stored.status === 'complete' ? stored : undefined;
}
