import { configuredTemporal } from '../../core/local/config.ts';
import { ensureDocker } from '../../core/local/docker.ts';
import { reachTemporal } from '../../core/local/reach.ts';
import { ensureTemporal } from '../../core/local/temporal.ts';
import { fittedConcurrency } from '../../core/runs/concurrency.ts';
import { checkSameRun } from '../../core/runs/manifest.ts';
import { freezeRun, type Prepared, prepareSuite, providerModelsOf, type RunPlan } from '../../core/runs/prepare-run.ts';
import { trialsThatFit } from '../../core/runs/trials-that-fit.ts';
import type { Run } from '../../core/schemas/run.ts';
import { DEFAULT_SETTINGS } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { checkToolNames } from '../../core/suite/tool-names.ts';
import { notice } from '../../core/util/context.ts';
import { untilAborted } from '../../core/util/deadline.ts';
import { connectStore } from '../open-store.ts';
import { sizeOf } from './dry-run.ts';
import { type RunEnding, readEnding } from './ending.ts';
import { executeRun } from './execute.ts';
import { LocalWorker } from './local-worker.ts';
import { type CommandOptions, type PlanOptions, type SuiteDefinition, settingsOf } from './options.ts';
import { planSuite, type Source } from './plan.ts';
import { continueRun } from './resume.ts';

/** Runs a suite folder, a task file, a pushed suite or a suite given as an object. */
export async function startRun(
  suite: string | SuiteDefinition,
  options: PlanOptions & CommandOptions,
): Promise<RunEnding> {
  const { source, plan } = await planSuite(suite, options);
  const needsDocker = !('pushed' in source && options.queue);
  // Where the local services are down, they start side by side.
  const starting = Promise.all([connectStore(), ensureTemporal(), needsDocker && ensureDocker()]);
  const [store] = await untilAborted(options.signal, starting);
  return readEnding(store, await runPlan(store, source, plan, options), options);
}

/**
 * Freezes a plan and runs it, or continues the run that its id already names. An unlisted run is never `latest`, and
 * `runs` does not show it.
 */
export async function runPlan(
  store: Store,
  source: Source,
  plan: RunPlan,
  { listed = true, ...options }: CommandOptions & { listed?: boolean },
): Promise<Run> {
  const stored = await store.runs.find(plan.run.run_id);
  if (stored) {
    checkSameRun(stored, plan.run);
    // A kill may have come between storing the run and listing it, and `prune` deletes unlisted runs.
    if (listed) await store.runs.addListing(stored);
    // The suite may be in another folder by now, as in a CI job that is run again.
    const results_file = plan.run.suite.results_file ?? stored.suite.results_file;
    await continueRun(store, { ...stored, suite: { ...stored.suite, results_file } }, { take: 'unfinished' }, options);
    return stored;
  }

  const { queue, detach, signal } = options;
  await using worker = new LocalWorker(store);
  if (!queue) for (const model of providerModelsOf(plan.suite, plan.run)) worker.models.check(model);
  if (!queue && !detach) void worker.poll(plan.run);
  const [prepared] = await untilAborted(signal, Promise.all([prepare(worker, source, plan), checkTemporal()]));
  const control = { ...DEFAULT_SETTINGS, ...settingsOf(options), queue: queue ?? worker.queue };
  if (!options.concurrency && !queue) {
    const fitting = trialsThatFit((await worker.engine()).memoryMb, plan.tasks, plan.run.versions);
    Object.assign(control, fittedConcurrency(fitting, control));
  }
  const blobs = 'pushed' in source ? undefined : source.blobs;
  const run = await freezeRun(store, plan, prepared, { blobs, control, listed });
  if (listed) notice(`Run ${run.run_id}: ${sizeOf(run)}`);
  await executeRun(worker, run, { take: 'unfinished', found: 'running' }, options);
  return run;
}

/** This comes before the run is stored, so that a wrong address leaves no run behind. */
async function checkTemporal(): Promise<void> {
  const configured = configuredTemporal();
  await (configured ? reachTemporal(configured) : ensureTemporal());
}

async function prepare(worker: LocalWorker, source: Source, { suite, tasks, run }: RunPlan): Promise<Prepared> {
  if ('pushed' in source) return source.pushed;
  return prepareSuite(
    { suite, tasks, versions: run.versions, blobs: source.blobs },
    { engine: await worker.engine(), checkTools: (specs) => checkToolNames({ ...suite, tasks }, specs, source) },
  );
}
