import { checkBudgetable, providerModelsOf } from '../../core/runs/prepare-run.ts';
import { checkShards, isTaken } from '../../core/runs/work-order.ts';
import { type PlannedTrial, trialAt } from '../../core/schemas/plan.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { notice } from '../../core/util/context.ts';
import { count } from '../../core/util/text.ts';
import { openRun } from '../open-store.ts';
import { type RunEnding, readEnding } from './ending.ts';
import { executeRun, type Work } from './execute.ts';
import { checkImages } from './images.ts';
import { LocalWorker } from './local-worker.ts';
import type { CommandOptions } from './options.ts';
import { appendResults } from './results-file.ts';

/** Joins a run that is going on, or else runs its pending and errored trials. */
export async function resumeRun(reference: string, options: CommandOptions): Promise<RunEnding> {
  const { store, run } = await openRun(reference);
  await continueRun(store, run, { take: 'unfinished' }, options);
  return readEnding(store, run, options);
}

/** Runs the errored trials of a run that has ended. */
export async function retryRun(reference: string, options: CommandOptions & { shards?: number[] }): Promise<RunEnding> {
  const { store, run } = await openRun(reference);
  await continueRun(store, run, { take: 'errored', shards: options.shards }, options);
  return readEnding(store, run, options);
}

type Order = Pick<Work, 'take' | 'shards'>;

/** Runs some trials of a stored run, on its frozen suite. */
export async function continueRun(store: Store, run: Run, order: Order, options: CommandOptions): Promise<void> {
  checkShards(run, order.shards);
  const [suite, { todo, sandboxed }, { state }] = await Promise.all([
    store.suites.get(run.suite.hash),
    readTodo(store, run, order),
    store.runs.getControl(run.run_id),
  ]);
  if (options.budget_usd) checkBudgetable(suite, run);

  const what = order.take === 'errored' ? 'errored trial' : 'unfinished trial';
  notice(`Run ${run.run_id}: ${todo === 0 ? `no ${what}` : count(todo, what)}`);
  // A run that was cut off after its last trial still has a workflow to finish.
  const needsClosing = order.take === 'unfinished' && state !== 'finished';
  if (todo === 0 && !needsClosing) return appendResults(store, run);

  await using worker = new LocalWorker(store);
  async function checkWorker(): Promise<void> {
    if (todo > 0) for (const model of providerModelsOf(suite, run)) worker.models.check(model);
    if (!options.detach) void worker.poll(run);
    if (run.kind === 'run') await checkImages(await worker.engine(), run, suite, sandboxed);
  }
  await executeRun(worker, run, { ...order, found: state, checkWorker }, options);
}

/** `sandboxed` has one trial of each task and version that needs a sandbox, and not only its judge. */
async function readTodo(store: Store, run: Run, order: Order): Promise<{ todo: number; sandboxed: PlannedTrial[] }> {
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
