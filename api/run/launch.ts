import { configuredTemporal } from '../../core/local/config.ts';
import { ensureTemporal } from '../../core/local/index.ts';
import { reachTemporal } from '../../core/local/reach.ts';
import { checkSameRun } from '../../core/runs/manifest.ts';
import { freezeRun, type Prepared, prepareSuite, providerModelsOf, type RunPlan } from '../../core/runs/prepare-run.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { checkToolNames } from '../../core/suite/tool-names.ts';
import { printable } from '../../core/util/text.ts';
import { carryOn } from './carry-on.ts';
import { concurrencyCeiling } from './concurrency.ts';
import { type DriveOptions, driveRun } from './drive.ts';
import { Host } from './host.ts';
import type { Source } from './source.ts';
import { sizeOf } from './words.ts';

export interface LaunchOptions extends Partial<Pick<DriveOptions, 'settings' | 'queue' | 'detach'>> {
  /** An unlisted run is never `latest`, and `runs` does not show it. */
  listed?: boolean;
}

/** Freezes a plan and runs it, or carries on the run that its id already names. Prints no report. */
export async function launchRun(
  store: Store,
  source: Source,
  plan: RunPlan,
  options: LaunchOptions = {},
): Promise<Run> {
  const { settings = {}, queue, detach, listed } = options;
  const stored = await store.runs.find(plan.run.run_id);
  if (stored) {
    checkSameRun(stored, plan.run);
    // A kill may have come between storing the run and listing it, and `prune` takes unlisted runs.
    if (listed !== false) await store.runs.addListing(stored);
    // The suite may be in another folder by now, as in a CI job that is run again.
    const results_file = plan.run.suite.results_file ?? stored.suite.results_file;
    const here = { ...stored, suite: { ...stored.suite, results_file } };
    await carryOn(store, here, { take: 'unfinished', settings, queue, detach });
    return stored;
  }

  await using host = new Host(store);
  if (!queue) for (const model of providerModelsOf(plan.suite, plan.run)) host.models.check(model);
  if (!queue && !detach) void host.ownWorker(plan.run);
  const [prepared] = await Promise.all([prepare(host, source, plan), checkTemporal()]);
  const blobs = 'pushed' in source ? undefined : source.blobs;
  // Standing workers have memory of their own, of which this command knows nothing.
  const concurrency_ceiling = queue ? null : concurrencyCeiling(plan.run.versions, (await host.engine()).memoryMb);
  const control = { concurrency_ceiling, ...settings, queue: queue ?? host.ownQueue };
  const run = await freezeRun(store, plan, prepared, { blobs, control, listed });
  if (listed !== false) console.error(printable(`Run ${run.run_id}: ${sizeOf(run)}`));
  await driveRun(host, run, 'running', { take: 'unfinished', settings, queue, detach });
  return run;
}

/** Comes before the run is stored, so that a wrong address leaves no run behind. */
async function checkTemporal(): Promise<void> {
  const configured = configuredTemporal();
  await (configured ? reachTemporal(configured) : ensureTemporal());
}

async function prepare(host: Host, source: Source, { suite, tasks, run }: RunPlan): Promise<Prepared> {
  if ('pushed' in source) return source.pushed;
  return prepareSuite(
    { suite, tasks, versions: run.versions, blobs: source.blobs },
    { engine: await host.engine(), checkTools: (specs) => checkToolNames({ ...suite, tasks }, specs, source) },
  );
}
