import { parseBaseline } from '../report/baseline.ts';
import { UsageError } from '../schemas/errors.ts';
import { haveTaskInCommon } from '../schemas/fingerprint.ts';
import type { RunTask } from '../schemas/run.ts';
import { someOf } from '../util/format.ts';

/** Refuses a run that could be compared with its baseline on no task, and so could never be RED. */
export function checkBaseline(bytes: Uint8Array, runTasks: readonly Pick<RunTask, 'task_id' | 'fingerprint'>[]): void {
  const baseline = parseBaseline(bytes, 'The baseline');
  if (haveTaskInCommon(baseline.tasks, runTasks)) return;
  const pinned = new Set(baseline.tasks.map((task) => task.task_id));
  const edited = runTasks.map((task) => task.task_id).filter((id) => pinned.has(id));
  const why = edited.length > 0 ? `Edited since: ${someOf(edited)}` : `It has ${someOf([...pinned])}`;
  throw new UsageError(
    `This run has no task in common with the baseline, pinned from run ${baseline.run_id}. ${why}. ` +
      `Select other tasks, or else remove baseline.json, run, and pin a new one with \`passk baseline pin\`.`,
  );
}
