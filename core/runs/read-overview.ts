import { z } from 'zod';
import { statusOf } from '../report/build-report.ts';
import { runSchema } from '../schemas/run.ts';
import { keys } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { tidy } from '../util/numbers.ts';

const overviewSchema = z.object({
  format: z.literal(1),
  ...runSchema.pick({ run_id: true, created_at: true, kind: true }).shape,
  suite: z.string(),
  versions: z.array(z.string()),
  status: z.enum(['running', 'paused', 'complete', 'incomplete']),
  trials: z.object({ planned: z.int(), passed: z.int(), failed: z.int(), errored: z.int(), pending: z.int() }),
  spent_usd: z.number(),
});
export type RunOverview = z.infer<typeof overviewSchema>;

/** A run's line in a list of runs. A complete run never changes, so its line is stored the first time it is made. */
export async function readOverview(store: Store, runId: string): Promise<RunOverview | undefined> {
  const key = keys.overview(runId);
  const stored = await store.documents.get(key, overviewSchema);
  if (stored) return stored;
  const run = await store.runs.find(runId);
  if (!run) return undefined;

  const { state } = await store.runs.getControl(runId);
  const trials = { planned: 0, passed: 0, failed: 0, errored: 0, pending: 0 };
  let spent = 0;
  for await (const entries of store.entries.readRun(run)) {
    for (const { result, spent_usd } of entries) {
      trials.planned++;
      trials[result.status]++;
      spent += spent_usd;
    }
  }
  const overview: RunOverview = {
    format: 1,
    run_id: runId,
    created_at: run.created_at,
    kind: run.kind,
    suite: run.suite.name,
    versions: run.versions.map((version) => version.name),
    status: statusOf(trials, state),
    trials,
    spent_usd: tidy(spent),
  };
  // Only a cache: whoever may read the store but not write to it still gets the list.
  if (overview.status === 'complete') await store.documents.put(key, overview).catch(() => undefined);
  return overview;
}
