import { printsOf } from '../report/setup.ts';
import type { Engine } from '../sandbox/types.ts';
import type { PushedSuite } from '../schemas/pushed.ts';
import type { Run } from '../schemas/run.ts';
import type { SuiteWithBlobs } from '../schemas/suite.ts';
import { claimForWriting } from '../store/claims.ts';
import { openImageStore } from '../store/images.ts';
import { putPushed } from '../store/pushed.ts';
import type { Store } from '../store/store.ts';
import { checkBaseline } from './check-baseline.ts';
import { type PrepareOptions, prepareSuite } from './prepare-run.ts';

/** Publishes every task and version of a suite by name. Runs that an earlier push started keep what they froze. */
export async function pushSuite(
  store: Store,
  { name, baseline, git, ...content }: SuiteWithBlobs & Pick<PushedSuite, 'name' | 'git'> & { baseline?: Buffer },
  options: PrepareOptions & { engine: Engine },
): Promise<PushedSuite> {
  const { suite, blobs } = content;
  if (baseline) checkBaseline(baseline, suite.tasks.map(printsOf));
  // A suite with no version runs the built-in agent, on whichever models a run names.
  const versions = suite.versions.length > 0 ? suite.versions : [{ name: 'built-in' }];
  const prepared = await prepareSuite({ suite, blobs, tasks: suite.tasks, versions }, options);

  await using _claim = await claimForWriting(store);
  await shareMissing(store, [prepared.runtime_image, ...Object.values(prepared.images)], async () => options.engine);
  const pushed: PushedSuite = {
    format: 1,
    name,
    pushed_at: new Date().toISOString(),
    suite: await store.suites.put(content),
    baseline: baseline ? await store.suites.putBlob(baseline) : null,
    git,
    ...prepared,
  };
  await putPushed(store, pushed);
  return pushed;
}

/** Lets workers with other engines run a run. Docker is asked only for images that were never shared. */
export async function shareImagesOf(store: Store, run: Run, engine: () => Promise<Engine>): Promise<void> {
  if (!run.runtime) return;
  await using _claim = await claimForWriting(store);
  await shareMissing(store, [run.runtime.image, ...Object.values(run.images)], engine);
}

async function shareMissing(store: Store, ids: string[], engine: () => Promise<Engine>): Promise<void> {
  const imageStore = openImageStore(store);
  for (const id of new Set(ids)) {
    if (!(await imageStore.find(id))) await (await engine()).shareImage(id, imageStore);
  }
}
