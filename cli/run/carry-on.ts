import { checkShards, isTaken } from '../../activities/bookkeeping.ts';
import { checkBudgetable, providerModelsOf } from '../../activities/prepare-run.ts';
import { type PlannedTrial, trialAt } from '../../domain/plan.ts';
import type { Run } from '../../domain/run.ts';
import { count } from '../../domain/text.ts';
import type { Store } from '../../store/store.ts';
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

/** `sandboxed` leaves out the trials that only wait for their judge. */
async function readTodo(
  store: Store,
  run: Run,
  order: DriveOptions,
): Promise<{ todo: number; sandboxed: PlannedTrial[] }> {
  let todo = 0;
  const sandboxed: PlannedTrial[] = [];
  for await (const entries of store.entries.readRun(run)) {
    const taken = entries.filter((entry) => isTaken(entry, order, run));
    todo += taken.length;
    sandboxed.push(...taken.filter(({ trace }) => trace === null).map(({ index }) => trialAt(run, index)));
  }
  return { todo, sandboxed };
}
