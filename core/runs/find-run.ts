import { LRUCache } from 'lru-cache';
import { UsageError } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import type { Store } from '../store/store.ts';

export type FindRun = (ref: Pick<Run, 'run_id' | 'created_at'>) => Promise<Run>;

/** A worker reads each run's manifest once. */
export function createFindRun(store: Store): FindRun {
  const runs = new LRUCache<string, Run, string>({
    max: 16,
    ignoreFetchAbort: true,
    async fetchMethod(_key, _stale, { context: runId }) {
      const run = await store.runs.find(runId);
      if (run) return run;
      throw new UsageError(
        `This worker's store has no run "${runId}". Workers must share the launching command's store.`,
      );
    },
  });
  return ({ run_id, created_at }) => runs.forceFetch(`${run_id} ${created_at}`, { context: run_id });
}
