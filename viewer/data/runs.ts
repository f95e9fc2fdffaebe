import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { readJudge } from '../../core/runs/read-report.ts';
import { messageOf } from '../../core/schemas/errors.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import type { ListedRun, RunList } from '../api.ts';
import { type RunViews, readRunSummary, readRunViews } from './run-views.ts';

interface RunReader {
  /** Answers at once with what is known, and goes on reading the rest. */
  list(limit: number): Promise<RunList>;
  views(reference: string): Promise<RunViews>;
}

interface Reading<T> {
  value: T;
  /** Names the state in which a finished run was read. Null where it had not finished, and may change unannounced. */
  finishedAs: string | null;
}

const SHORTEST_REST_MS = 500;
const IDLE_ROW_MS = 10_000;
const LIST_PATIENCE_MS = 200;

/** A run is read again only after a rest, so that watching a large one never fills a core. */
const restAfter = (startedAt: number): number =>
  Math.ceil(Math.max(SHORTEST_REST_MS, 3 * (performance.now() - startedAt)));

export function createRunReader(store: Store): RunReader {
  /** A finished run changes only by a retry, which shows in its control. */
  async function refreshed<T>(
    run: Run,
    earlier: Reading<T> | undefined,
    read: (store: Store, run: Run) => Promise<T>,
  ): Promise<Reading<T>> {
    const { state, updated_at } = await store.runs.getControl(run.run_id);
    const finishedAs = state === 'finished' ? `${run.created_at} ${run.run_id} ${updated_at}` : null;
    if (finishedAs !== null && earlier?.finishedAs === finishedAs) return earlier;
    return { value: await read(store, run), finishedAs };
  }

  const caching = { ttl: SHORTEST_REST_MS, noDeleteOnStaleGet: true, ignoreFetchAbort: true };
  const views = new LRUCache<string, Reading<RunViews>>({
    ...caching,
    max: 16,
    async fetchMethod(reference, earlier, { options }) {
      const startedAt = performance.now();
      const run = await store.runs.resolve(reference);
      const reading = await refreshed(run, earlier, readRunViews);
      // The judge may have been calibrated since.
      if (reading === earlier) reading.value.overview.report.judge = await readJudge(store, run);
      options.ttl = restAfter(startedAt);
      return reading;
    },
  });

  async function readRow(run_id: string, earlier: Reading<ListedRun> | undefined): Promise<Reading<ListedRun>> {
    try {
      const run = await store.runs.resolve(run_id);
      return await refreshed(run, earlier, async () => ({ run_id, summary: await readRunSummary(store, run) }));
    } catch (error) {
      return { value: { run_id, error: messageOf(error) }, finishedAs: null };
    }
  }

  const inTurn = pLimit(4);
  const rows = new LRUCache<string, Reading<ListedRun>>({
    ...caching,
    max: 10_000,
    allowStale: true,
    fetchMethod: (runId, earlier, { options }) =>
      inTurn(async () => {
        const startedAt = performance.now();
        const reading = await readRow(runId, earlier);
        const running = reading.value.summary?.status === 'running';
        options.ttl = restAfter(startedAt) + (running ? 0 : IDLE_ROW_MS);
        return reading;
      }),
  });

  return {
    async list(limit) {
      const ids = await store.runs.listIds();
      const shown = ids.slice(0, limit);
      await Promise.race([Promise.all(shown.map((id) => rows.fetch(id))), setTimeout(LIST_PATIENCE_MS)]);
      return { total: ids.length, runs: shown.map((run_id) => rows.get(run_id)?.value ?? { run_id }) };
    },
    views: async (reference) => (await views.forceFetch(reference)).value,
  };
}
