import type { Report } from '../../core/report/types.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { decimal } from '../../core/util/format.ts';
import { hashJson } from '../../core/util/hash.ts';
import { count } from '../../core/util/text.ts';
import type { Scope } from '../api.ts';

/** A suite that gains or loses a task keeps its scope. A selection has one for each set of tasks. */
export async function readScope(store: Store, run: Run, { decision }: Report): Promise<Scope> {
  if (run.kind === 'ingest') return { key: 'ingest', words: 'production traces', whole_suite: false, k: 1 };
  const suite = await store.suites.get(run.suite.hash);
  const k = decision?.rounds.at(-1)?.trials ?? run.tasks.reduce((most, { trials }) => Math.max(most, trials), 1);
  if (!suite.partial && run.tasks.length >= suite.tasks.length) {
    return { key: `all-${k}`, words: `all tasks, k = ${k}`, whole_suite: true, k };
  }
  const ids = run.tasks.map(({ task_id }) => task_id).sort();
  const tasks = suite.partial
    ? count(ids.length, 'chosen task')
    : `${decimal(ids.length, 0)} of ${count(suite.tasks.length, 'task')}`;
  return { key: `${hashJson(ids).slice(0, 8)}-${k}`, words: `${tasks}, k = ${k}`, whole_suite: false, k };
}
