import pLimit from 'p-limit';
import { shardCount, trialsOfShard } from '../../core/schemas/plan.ts';
import { isScored } from '../../core/schemas/result.ts';
import { keys } from '../../core/store/keys.ts';
import { uniqueName } from './cli.ts';
import { madeUpEntries, madeUpRun, madeUpTrace } from './results.ts';

/**
 * Writes a finished run straight into the store, with no sandbox, and gives the run. The settings are those of
 * `madeUpRun`, and:
 *
 *   outcomeOf    as for `madeUpEntries`
 *   traceOf      gives a result's trace, or nothing; by default the first `traced` trials (200) have a short one
 *   control      fields of the run's control, such as `state`
 *   baseline     the bytes of a baseline file
 *   unselected   ids of the suite's tasks that the run left out
 *   task         fields of each task in the frozen suite
 */
export async function seedRun(store, options = {}) {
  const { outcomeOf, traceOf, traced = 200, control, baseline, unselected = [], task, ...settings } = options;
  const run = madeUpRun({ run_id: uniqueName('seeded'), ...settings });
  run.suite.hash = await store.suites.put({ suite: suiteOf(run, unselected, task), blobs: new Map() });
  if (baseline) run.baseline = await store.suites.putBlob(Buffer.from(baseline));
  await store.runs.create(run, {
    format: 1,
    state: 'finished',
    reason: null,
    updated_at: run.created_at,
    queue: 'seeded',
    concurrency: 1,
    retries: 0,
    budget_usd: null,
    ...control,
  });

  async function storeParts(entry) {
    const { index, result } = entry;
    if (result.status === 'errored') {
      const [source, ...message] = result.error.split(': ');
      await store.trials.markErrored(run, index, { source, message: message.join(': ') });
    }
    const trace = isScored(result) && (traceOf ? traceOf(result) : index < traced && madeUpTrace(result));
    if (trace) entry.trace = await store.trials.putTrace(index, 'seeded', trace);
  }

  for (let shard = 0; shard < shardCount(run); shard++) {
    const entries = madeUpEntries(run, outcomeOf, trialsOfShard(run, shard));
    await pLimit(8).map(entries, storeParts);
    const summary = { format: 1, entries: entries.filter((entry) => isScored(entry.result)) };
    await store.documents.put(keys.summary(run.run_id, shard), summary);
  }
  return run;
}

function suiteOf(run, unselected, fields) {
  const empty = { tags: [], fixtures: {}, sandbox: {}, metadata: {}, expect: {}, constraints: {}, faults: [] };
  const task = (task_id) => ({ task_id, input: `Do ${task_id}`, approvals: 'grant', ...empty, ...fields });
  return {
    format: 1,
    name: run.suite.name,
    versions: run.versions,
    tasks: [...run.tasks.map(({ task_id }) => task_id), ...unselected].map(task),
    defaults: task('defaults'),
    rubrics: {},
    scripts: {},
    prices: {},
    rate_limits: {},
    thresholds: run.thresholds,
    weights: run.weights,
  };
}
