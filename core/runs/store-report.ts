import type { Report, Verdict } from '../report/types.ts';
import type { Run } from '../schemas/run.ts';
import { keys } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { storeDigest } from './digest.ts';
import { readReport } from './read-report.ts';

/** What a run's workflow ends with: enough to read in the Temporal UI, and small whatever the run's size. */
export interface RunOutcome extends Pick<Report, 'run_id' | 'status' | 'trials'> {
  /** Null where the run has no gate. */
  verdict: Verdict | null;
  report_key: string;
}

export async function storeReport(store: Store, run: Run): Promise<RunOutcome> {
  const report = await readReport(store, run);
  const report_key = keys.report(run.run_id);
  await Promise.all([store.documents.put(report_key, report), storeDigest(store, report)]);
  const { run_id, status, trials, gate } = report;
  return { run_id, status, trials, verdict: gate?.verdict ?? null, report_key };
}
