import { z } from 'zod';
import type { Report, TrialCounts } from '../../core/report/types.ts';
import { versionsOf } from '../../core/report/words.ts';
import { readBaseline, readJudge, readReport } from '../../core/runs/read-report.ts';
import { countTrials } from '../../core/schemas/counts.ts';
import { isObject } from '../../core/schemas/json.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import { keys } from '../../core/store/keys.ts';
import type { Store } from '../../core/store/store.ts';
import type { Matrix, Overview, RunSummary } from '../api.ts';
import { matrixOf } from './matrix.ts';

/** One report, cut into what each view needs. */
export interface RunViews {
  overview: Overview;
  matrix: Matrix;
}

/** `known` is a report that the caller has just read. */
export async function readRunViews(store: Store, run: Run, known?: Report): Promise<RunViews> {
  const current = known?.status === 'complete' ? { report: known, shards: [] } : currentReport(store, run);
  const [{ report, shards }, baseline] = await Promise.all([current, readBaseline(store, run)]);
  const versions = versionsOf(report).map(([name, version]) => [name, { ...version, by_task: {}, by_tag: {} }]);
  return {
    overview: { report: { ...report, versions: Object.fromEntries(versions) }, shards, temporal_url: null },
    matrix: matrixOf(run, report, baseline),
  };
}

export async function readRunSummary(store: Store, run: Run): Promise<RunSummary> {
  const { report } = await currentReport(store, run);
  const { suite, kind, created_at, status, trials, gate, spend } = report;
  return {
    suite,
    kind,
    created_at,
    status,
    trials,
    verdict: gate?.verdict ?? null,
    spent_usd: spend.unpriced_trials > 0 ? null : spend.total_usd,
    versions: versionsOf(report).map(([name, { reliability, cost_per_success_usd }]) => ({
      name,
      reliability,
      cost_per_success_usd,
    })),
  };
}

/** A complete run's results never change, so the report that it ended with spares reading them. */
async function currentReport(store: Store, run: Run): Promise<{ report: Report; shards: TrialCounts[] }> {
  const stored = await store.documents.get(keys.report(run.run_id), z.custom<Report>(isObject));
  if (stored?.status === 'complete') return { report: { ...stored, judge: await readJudge(store, run) }, shards: [] };

  const shards: TrialCounts[] = [];
  async function* counted(): AsyncGenerator<TrialEntry[]> {
    for await (const entries of store.entries.readRun(run)) {
      shards.push(countTrials(entries));
      yield entries;
    }
  }
  const report = await readReport(store, run, counted());
  return { report, shards: report.status === 'complete' ? [] : shards };
}
