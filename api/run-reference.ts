import { closest } from 'fastest-levenshtein';
import { UsageError } from '../core/schemas/errors.ts';
import { shardOf, trialsOfTask } from '../core/schemas/plan.ts';
import type { Run } from '../core/schemas/run.ts';
import type { Version } from '../core/schemas/suite.ts';
import type { Trace } from '../core/schemas/trace.ts';
import type { TrialEntry } from '../core/schemas/trial-records.ts';
import type { Store } from '../core/store/store.ts';
import { notice } from '../core/util/context.ts';
import { referenceTo, someOf } from '../core/util/format.ts';
import { count } from '../core/util/text.ts';

export interface RunReference {
  run: Run;
  /** Undefined where none was named and the run has several. */
  version: Version | undefined;
}

interface TrialReference {
  run: Run;
  version: Version;
  entry: TrialEntry;
  trace: Trace;
}

/** Reads `RUN[:VERSION]`. A run's id holds no colon, and a version's name may. */
export async function resolveRun(store: Store, reference: string): Promise<RunReference> {
  const [runPart = '', ...rest] = reference.split(':');
  if (runPart === '') throw new UsageError(`"${reference}" names no run. Write RUN or RUN:VERSION, such as latest.`);
  const run = await store.runs.resolve(runPart);
  if (rest.length === 0) return { run, version: run.versions.length === 1 ? run.versions[0] : undefined };
  const name = rest.join(':');
  const version = run.versions.find((candidate) => candidate.name === name);
  if (!version) throw new UsageError(`Run ${run.run_id} has no version "${name}". It has ${versionNames(run)}.`);
  return { run, version };
}

/** For commands in which a guess at the version could give a wrong verdict. */
export function requireVersion({ run, version }: RunReference): Version {
  if (version) return version;
  const example = referenceTo({ run_id: run.run_id, version: run.versions[0]?.name ?? 'VERSION' });
  throw new UsageError(`Run ${run.run_id} has the versions ${versionNames(run)}. Name one, as in ${example}.`);
}

/** Reads `RUN[:VERSION] TASK [--trial N]`. With no version named, it takes the run's first, and says so. */
export async function resolveTrial(
  store: Store,
  reference: string,
  taskId: string,
  trial: number,
): Promise<TrialReference> {
  const { run, version: named } = await resolveRun(store, reference);
  const version = requireVersion({ run, version: named ?? run.versions[0] });
  if (!named) notice(`Taking ${version.name}, the first of ${versionNames(run)}. RUN:VERSION names another.`);

  const index = indexOf(run, version, taskId, trial);
  const entries = await store.entries.readShard(run, shardOf(run, index));
  const entry = entries.find((candidate) => candidate.index === index);
  if (entry?.trace) return { run, version, entry, trace: await store.trials.getTrace(entry.trace) };
  if (entry?.unasked === 'skipped') {
    throw new UsageError(`Trial ${trial} of ${taskId} has no trace: --decide reached its verdict without it.`);
  }
  const error = entry?.result.error;
  const why = error
    ? `it errored (${error}). \`passk retry ${run.run_id}\` runs it again`
    : `it is pending. \`passk status ${run.run_id}\` shows where the run stands`;
  throw new UsageError(`Trial ${trial} of ${taskId} has no trace: ${why}.`);
}

function indexOf(run: Run, version: Version, taskId: string, trial: number): number {
  const trials = trialsOfTask(run, taskId);
  const task = trials[0]?.task;
  if (!task) {
    const ids = run.tasks.map((candidate) => candidate.task_id);
    throw new UsageError(`Run ${run.run_id} has no task "${taskId}". The nearest is "${closest(taskId, ids)}".`);
  }
  const planned = trials.find((each) => each.version === version && each.trial === trial);
  if (!planned) {
    throw new UsageError(
      `${taskId} has ${count(task.trials, 'trial')}, counted from 0, so there is no trial ${trial}.`,
    );
  }
  return planned.index;
}

function versionNames(run: Run): string {
  return someOf(
    run.versions.map((version) => version.name),
    10,
  );
}
