import { parseBaseline } from '../report/baseline.ts';
import { haveTaskInCommon, type TaskPrints } from '../report/setup.ts';
import { UsageError } from '../schemas/errors.ts';
import { isObject } from '../schemas/json.ts';
import type { Version } from '../schemas/suite.ts';
import { someOf } from '../util/format.ts';

const isScripted = (model: unknown): boolean => typeof model === 'string' && model.startsWith('scripted/');

/** An own agent may name its models in a map alone. */
function realModelOf({ model, model_map }: { model?: unknown; model_map?: unknown }): string | undefined {
  const models = [model, ...Object.values(isObject(model_map) ? model_map : {})];
  return models.filter((each) => typeof each === 'string').find((each) => !isScripted(each));
}

/** Refuses a run whose verdict could say nothing of the agent that the baseline holds. */
export function checkBaseline(bytes: Uint8Array, runTasks: readonly TaskPrints[], versions?: readonly Version[]): void {
  const baseline = parseBaseline(bytes, 'The baseline');
  const real = realModelOf(baseline.config);
  if (real && versions?.every((version) => isScripted(version.model) && !realModelOf(version))) {
    throw new UsageError(
      `The baseline holds ${real}, but this run has only scripted models, so its verdict would say nothing of that ` +
        "agent. Run the baseline's version with --pinned, or leave the baseline out with --no-baseline.",
    );
  }
  if (haveTaskInCommon(baseline.tasks, runTasks)) return;
  const pinned = new Set(baseline.tasks.map((task) => task.task_id));
  const edited = runTasks.map((task) => task.task_id).filter((id) => pinned.has(id));
  const why = edited.length > 0 ? `Edited since: ${someOf(edited)}` : `It has ${someOf([...pinned])}`;
  throw new UsageError(
    `This run has no task in common with the baseline, pinned from run ${baseline.run_id}. ${why}. ` +
      `Select other tasks, or else run with --no-baseline, and pin a new one with \`passk baseline pin\`.`,
  );
}
