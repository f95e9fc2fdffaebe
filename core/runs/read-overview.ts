import { z } from 'zod';
import { countTrials, RUN_STATUSES, statusOf, trialCountsSchema } from '../schemas/counts.ts';
import { runSchema } from '../schemas/run.ts';
import { keys } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { sumOf, tidy } from '../util/numbers.ts';
import { readState } from './state.ts';

const overviewSchema = z.object({
  format: z.literal(1),
  ...runSchema.pick({ run_id: true, created_at: true, kind: true }).shape,
  suite: z.string(),
  versions: z.array(z.string()),
  status: z.enum(RUN_STATUSES),
  last_active_at: z.string().optional(),
  trials: trialCountsSchema,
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

  const { state, updated_at } = await readState(store, runId);
  let trials = countTrials([]);
  let spent = 0;
  for await (const entries of store.entries.readRun(run)) {
    trials = countTrials(entries, trials);
    spent += sumOf(entries, (entry) => entry.spent_usd);
  }
  const overview: RunOverview = {
    format: 1,
    run_id: runId,
    created_at: run.created_at,
    kind: run.kind,
    suite: run.suite.name,
    versions: run.versions.map((version) => version.name),
    status: statusOf(trials, state),
    last_active_at: updated_at,
    trials,
    spent_usd: tidy(spent),
  };
  // Only a cache: whoever may read the store but not write to it still gets the list.
  if (overview.status === 'complete' && state === 'finished')
    await store.documents.put(key, overview).catch(() => undefined);
  return overview;
}
