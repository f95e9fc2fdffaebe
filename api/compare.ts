import { compare as compareSides } from '../core/report/compare.ts';
import { haveTaskInCommon } from '../core/report/setup.ts';
import type { Comparison } from '../core/report/types.ts';
import { readSide, readTally } from '../core/runs/read-report.ts';
import { UsageError } from '../core/schemas/errors.ts';
import type { Run } from '../core/schemas/run.ts';
import type { Version } from '../core/schemas/suite.ts';
import { gateSettings } from '../core/schemas/thresholds.ts';
import { connectStore } from './open-store.ts';
import { type RunReference, requireVersion, resolveRun } from './run-reference.ts';

/** Holds `second` to `first` by the thresholds of `second`. Each is `RUN` or `RUN:VERSION`. */
export async function compareRuns(
  first: string,
  second: string,
  { strict }: { strict?: boolean } = {},
): Promise<Comparison> {
  const store = await connectStore();
  const [base, candidate] = await Promise.all([resolveRun(store, first), resolveRun(store, second)]);
  const [baseVersion, candidateVersion] = [versionOf(base, candidate), versionOf(candidate, base)];
  requireCommonTask(base.run, candidate.run);
  const baseTally = await readTally(store, base.run);
  const candidateTally = candidate.run.run_id === base.run.run_id ? baseTally : await readTally(store, candidate.run);
  return compareSides(
    await readSide(store, baseTally, baseVersion, candidate.run.tasks),
    await readSide(store, candidateTally, candidateVersion, base.run.tasks),
    gateSettings({ ...candidate.run.thresholds, ...(strict && { strict }) }),
  );
}

/** Where none is named, a version stands against its namesake in the other run. */
function versionOf({ run, version }: RunReference, other: RunReference): Version {
  const namesake = run.versions.find(({ name }) => name === other.version?.name && run.run_id !== other.run.run_id);
  return requireVersion({ run, version: version ?? namesake });
}

function requireCommonTask(base: Run, candidate: Run): void {
  if (haveTaskInCommon(base.tasks, candidate.tasks)) return;
  throw new UsageError(
    `Runs ${base.run_id} and ${candidate.run_id} have no task in common: none has the same id, prompt, files, ` +
      'fixtures and checks in both. Run both versions on one suite.',
  );
}
