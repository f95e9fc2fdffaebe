import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { needsVerifying, whyNotRegradable } from '../../core/graders/checks/regradable.ts';
import type { OpenBlob } from '../../core/schemas/files.ts';
import { trialAt } from '../../core/schemas/plan.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Suite, SuiteWithBlobs } from '../../core/schemas/suite.ts';
import type { Task } from '../../core/schemas/task.ts';
import { taskOf } from '../../core/schemas/task-of.ts';
import type { VerifierOutput } from '../../core/schemas/trace.ts';
import { imageKey, imageSpecOf } from '../../core/trial/needs.ts';
import { prepareImage } from '../../core/trial/prepare-image.ts';
import { notice } from '../../core/util/context.ts';
import { count } from '../../core/util/text.ts';
import type { LocalWorker } from '../run/local-worker.ts';

export interface StoredTrial {
  index: number;
  /** The trace's key. */
  key: string | null;
  /** Where the verifier ran again. */
  verifier?: VerifierOutput | null;
}

interface Regradable {
  /** Today's task, with the source's number of trials. */
  task: Task;
  /** In the order of the plan. */
  trials: StoredTrial[];
}

interface RegradePlan {
  regradable: Map<string, Regradable>;
  /** The reason, by task id. */
  leftOut: Map<string, string>;
}

interface Sides {
  source: Run;
  before: Suite;
  today: SuiteWithBlobs;
  runId: string;
}

/** Sorts the source's tasks by whether they can be regraded, running changed verifiers to find out. */
export async function planRegrade(worker: LocalWorker, sides: Sides): Promise<RegradePlan> {
  const { source, before, today } = sides;
  const plan: RegradePlan = { regradable: new Map(), leftOut: new Map() };
  const tasks = new Map(today.suite.tasks.map((task) => [task.task_id, task]));
  const isProduction = before.tasks.length === 0;
  for (const { task_id, trials } of source.tasks) {
    const task = isProduction ? taskOf(today.suite, task_id) : tasks.get(task_id);
    const reason = isProduction ? undefined : whyNotRegradable(taskOf(before, task_id), task);
    if (reason) plan.leftOut.set(task_id, reason);
    else if (task) plan.regradable.set(task_id, { task: { ...task, trials }, trials: [] });
  }
  for await (const entries of worker.store.entries.readRun(source)) {
    for (const { index, trace, result } of entries)
      plan.regradable.get(result.task_id)?.trials.push({ index, key: trace });
  }
  if (!isProduction) await rerunVerifiers(worker, sides, plan);
  return plan;
}

async function rerunVerifiers(
  worker: LocalWorker,
  { source, before, today, runId }: Sides,
  plan: RegradePlan,
): Promise<void> {
  const jobs = [...plan.regradable.values()]
    .filter(({ task }) => needsVerifying(taskOf(before, task.task_id), task))
    .flatMap(({ task, trials }) => trials.map((trial) => ({ task, trial })));
  if (jobs.length === 0) return;
  notice(`Running changed verifiers on the stored files of ${count(jobs.length, 'trial')}`);
  const [{ reverify }, engine] = await Promise.all([import('./reverify.ts'), worker.engine()]);
  const openBlob: OpenBlob = async (hash) => today.blobs.get(hash) ?? worker.store.suites.openBlob(hash);
  const images = new Map<string, Promise<string>>();

  const limit = pLimit(2 * availableParallelism());
  await limit
    .map(jobs, async ({ task, trial }) => {
      if (trial.key === null || plan.leftOut.has(task.task_id)) return;
      const spec = imageSpecOf(task, trialAt(source, trial.index).version);
      const image = images.get(imageKey(spec)) ?? prepareImage(engine, spec, openBlob);
      images.set(imageKey(spec), image);
      const workshop = { engine, runId, openBlob, image: await image };
      const trace = await worker.store.trials.getTrace(trial.key);
      const outcome = await reverify({ trace, before: taskOf(before, task.task_id), today: task }, workshop);
      if ('verifier' in outcome) trial.verifier = outcome.verifier;
      else {
        plan.leftOut.set(task.task_id, `its verifier changed, and ${outcome.obstacle}`);
        plan.regradable.delete(task.task_id);
      }
    })
    .finally(limit.clearQueue);
}
