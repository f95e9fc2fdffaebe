import { Fault, messageOf, UsageError } from '../../domain/errors.ts';
import type { PlannedTrial } from '../../domain/plan.ts';
import type { Run } from '../../domain/run.ts';
import type { Suite, Version } from '../../domain/suite.ts';
import { taskOf } from '../../domain/task-of.ts';
import { openDepot } from '../../store/depot.ts';
import type { Store } from '../../store/store.ts';
import { imageKey, imageSpecOf } from '../../trial/needs.ts';
import { ensureDocker } from '../services/index.ts';

/** Refuses trials whose frozen image is gone, since each would only be errored. One that was shared is fetched. */
export async function checkImages(store: Store, run: Run, suite: Suite, trials: PlannedTrial[]): Promise<void> {
  const [{ connectDocker }, { obtainImage }, dockerHost] = await Promise.all([
    import('../../sandbox/connect.ts'),
    import('../../sandbox/shipping.ts'),
    ensureDocker(),
  ]);
  const docker = await connectDocker(dockerHost);
  for (const [image, taskId] of imagesOf(run, suite, trials)) {
    await obtainImage(docker, image, openDepot(store)).catch((cause: unknown) => {
      const why = cause instanceof Fault ? cause.message : `Docker could not get its image: ${messageOf(cause)}`;
      throw new UsageError(`The task ${taskId} of run ${run.run_id} cannot run. ${why}`, { cause });
    });
  }
}

/** Each image's id, with a task that needs it. */
function imagesOf(run: Run, suite: Suite, trials: PlannedTrial[]): Map<string, string> {
  const versionsByTask = new Map<string, Set<Version>>();
  for (const { task, version } of trials) {
    versionsByTask.set(task.task_id, (versionsByTask.get(task.task_id) ?? new Set<Version>()).add(version));
  }
  const images = new Map<string, string>();
  for (const [taskId, versions] of versionsByTask) {
    const own = [...versions].map((version) => run.images[imageKey(imageSpecOf(taskOf(suite, taskId), version))]);
    for (const image of [run.runtime?.image, ...own]) if (image) images.set(image, taskId);
  }
  return images;
}
