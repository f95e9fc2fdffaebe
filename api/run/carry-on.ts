import { checkShards, isTaken } from '../../activities/bookkeeping.ts';
import { checkBudgetable, providerModelsOf } from '../../core/runs/prepare-run.ts';
import { type PlannedTrial, trialAt } from '../../core/schemas/plan.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { count } from '../../core/util/text.ts';
import { type DriveOptions, driveRun } from './drive.ts';
import { Host } from './host.ts';
import { checkImages } from './images.ts';
import { appendResults } from './results-file.ts';

/** Runs what `options` takes of a stored run, on its frozen suite. */
export async function carryOn(store: Store, run: Run, options: DriveOptions): Promise<void> {
  checkShards(run, options.shards);
  const [suite, { todo, sandboxed }, { state }] = await Promise.all([
    store.suites.get(run.suite.hash),
    readTodo(store, run, options),
    store.runs.getControl(run.run_id),
  ]);
  if (options.settings.budget_usd) checkBudgetable(suite, run);

  const what = options.take === 'errored' ? 'errored trial' : 'unfinished trial';
  console.error(`Run ${run.run_id}: ${todo === 0 ? `no ${what}` : count(todo, what)}`);
  // A run that was cut off after its last trial still has a workflow to finish.
  const needsClosing = options.take === 'unfinished' && state !== 'finished';
  if (todo === 0 && !needsClosing) return appendResults(store, run);

  await using host = new Host(store);
  async function checkHost(): Promise<void> {
    if (todo > 0) for (const model of providerModelsOf(suite, run)) host.models.check(model);
    if (!options.detach) void host.ownWorker(run);
    if (run.kind === 'run') await checkImages(await host.engine(), run, suite, sandboxed);
  }
  await driveRun(host, run, state, { ...options, checkHost });
}

/** `sandboxed` has one trial of each task and version that needs a sandbox, and not only its judge. */
async function readTodo(
  store: Store,
  run: Run,
  order: DriveOptions,
): Promise<{ todo: number; sandboxed: PlannedTrial[] }> {
  let todo = 0;
  const sandboxed: PlannedTrial[] = [];
  // By version, since a task's trials are neighbours.
  const lastTask = new Map<string, string>();
  for await (const entries of store.entries.readRun(run)) {
    for (const { index, trace, result } of entries.filter((entry) => isTaken(entry, order, run))) {
      todo++;
      const { version } = result.agent_config;
      if (trace !== null || lastTask.get(version) === result.task_id) continue;
      lastTask.set(version, result.task_id);
      sandboxed.push(trialAt(run, index));
    }
  }
  return { todo, sandboxed };
}
