import { imagesOfTrial } from '../../core/runs/prepare-run.ts';
import type { Engine } from '../../core/sandbox/types.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import type { PlannedTrial } from '../../core/schemas/plan.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Suite } from '../../core/schemas/suite.ts';

/** Refuses trials whose frozen image is gone, since each would only be errored. One that was shared is fetched. */
export async function checkImages(engine: Engine, run: Run, suite: Suite, trials: PlannedTrial[]): Promise<void> {
  const tasksByImage = new Map<string, string>();
  for (const trial of trials) {
    for (const image of imagesOfTrial(suite, run, trial)) tasksByImage.set(image, trial.task.task_id);
  }
  for (const [image, taskId] of tasksByImage) {
    await engine.obtainImage(image, run.runtime).catch((cause: unknown) => {
      throw new UsageError(`The task ${taskId} of run ${run.run_id} cannot run. ${messageOf(cause)}`, { cause });
    });
  }
}
