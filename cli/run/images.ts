import { messageOf, UsageError } from '../../domain/errors.ts';
import type { PlannedTrial } from '../../domain/plan.ts';
import type { Run } from '../../domain/run.ts';
import type { Suite, Version } from '../../domain/suite.ts';
import { taskOf } from '../../domain/task-of.ts';
import type { Engine } from '../../sandbox/types.ts';
import { imageKey, imageSpecOf } from '../../trial/needs.ts';

/** Refuses trials whose frozen image is gone, since each would only be errored. One that was shared is fetched. */
export async function checkImages(engine: Engine, run: Run, suite: Suite, trials: PlannedTrial[]): Promise<void> {
  for (const [image, taskId] of imagesOf(run, suite, trials)) {
    await engine.obtainImage(image).catch((cause: unknown) => {
      throw new UsageError(`The task ${taskId} of run ${run.run_id} cannot run. ${messageOf(cause)}`, { cause });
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
