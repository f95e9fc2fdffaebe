import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { messageOf } from '../../core/schemas/errors.ts';
import type { Control, Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import type { ListedRun, RunList } from '../api.ts';
import { type RunViews, readRunSummary, readRunViews, withLaterFacts } from './run-views.ts';

interface RunReader {
  /** Answers at once with what is known, and goes on reading the rest. */
  list(query: { limit: number; suite: string }): Promise<RunList>;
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
    read: (store: Store, run: Run, control: Control) => Promise<T>,
  ): Promise<Reading<T>> {
    const control = await store.runs.getControl(run.run_id);
    const { state, updated_at } = control;
    const finishedAs = state === 'finished' ? `${run.created_at} ${run.run_id} ${updated_at}` : null;
    if (finishedAs !== null && earlier?.finishedAs === finishedAs) return earlier;
    return { value: await read(store, run, control), finishedAs };
  }

  const caching = { ttl: SHORTEST_REST_MS, noDeleteOnStaleGet: true, ignoreFetchAbort: true };
  const views = new LRUCache<string, Reading<RunViews>>({
    ...caching,
    max: 16,
    async fetchMethod(reference, earlier, { options }) {
      const startedAt = performance.now();
      const run = await store.runs.resolve(reference);
      const reading = await refreshed(run, earlier, readRunViews);
      if (reading === earlier) reading.value.overview = await withLaterFacts(store, run, reading.value.overview);
      options.ttl = restAfter(startedAt);
      return reading;
    },
  });

  async function readRow(run_id: string, earlier: Reading<ListedRun> | undefined): Promise<Reading<ListedRun>> {
    try {
      const run = await store.runs.resolve(run_id);
      return await refreshed(run, earlier, async (...read) => ({ run_id, summary: await readRunSummary(...read) }));
    } catch (error) {
      return { value: { run_id, error: messageOf(error) }, finishedAs: null };
    }
  }

  const inTurn = pLimit(4);
  const rows = new LRUCache<string, Reading<ListedRun>>({
    ...caching,
    max: 100_000,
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

  const known = (run_id: string): ListedRun => rows.peek(run_id, { allowStale: true })?.value ?? { run_id };

  return {
    async list({ limit, suite }) {
      const patience = setTimeout(LIST_PATIENCE_MS);
      const ids = await store.runs.listIds();
      const inSight = Promise.all(ids.slice(0, limit).map((id) => rows.fetch(id)));
      // A complete run's row can change only if its id is used again, so it is checked only while it is in sight.
      const due = ids.slice(limit).filter((id) => known(id).summary?.status !== 'complete');
      await Promise.race([inSight.then(() => Promise.all(due.map((id) => rows.fetch(id)))), patience]);
      return listOf(ids.map(known), limit, suite);
    },
    views: async (reference) => (await views.forceFetch(reference)).value,
  };
}

/** `suite` is empty for all suites. */
function listOf(all: ListedRun[], limit: number, suite: string): RunList {
  const suites = [...new Set(all.flatMap(({ summary }) => summary?.suite ?? []))];
  const listed = suite ? all.filter(({ summary }) => summary?.suite === suite) : all;
  const charted = suite || suites[0];
  const complete = all.flatMap(({ run_id, summary }) => {
    if (summary?.status !== 'complete' || summary.suite !== charted) return [];
    const { kind, created_at, scope, versions } = summary;
    return { run_id, kind, created_at, scope, versions };
  });
  return {
    total: listed.length,
    runs: listed.slice(0, limit),
    suites,
    trend: charted === undefined ? null : { suite: charted, runs: complete.reverse() },
    unread: all.filter(({ summary, error }) => !summary && !error).length,
  };
}
