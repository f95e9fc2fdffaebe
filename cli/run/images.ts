import { imagesOfTrial } from '../../activities/prepare-run.ts';
import { messageOf, UsageError } from '../../domain/errors.ts';
import type { PlannedTrial } from '../../domain/plan.ts';
import type { Run } from '../../domain/run.ts';
import type { Suite } from '../../domain/suite.ts';
import type { Engine } from '../../sandbox/types.ts';

/** Refuses trials whose frozen image is gone, since each would only be errored. One that was shared is fetched. */
export async function checkImages(engine: Engine, run: Run, suite: Suite, trials: PlannedTrial[]): Promise<void> {
  const tasksByImage = new Map<string, string>();
  for (const trial of trials) {
    for (const image of imagesOfTrial(suite, run, trial)) tasksByImage.set(image, trial.task.task_id);
  }
  for (const [image, taskId] of tasksByImage) {
    await engine.obtainImage(image).catch((cause: unknown) => {
      throw new UsageError(`The task ${taskId} of run ${run.run_id} cannot run. ${messageOf(cause)}`, { cause });
    });
  }
}
