import { compare as compareSides } from '../core/report/compare.ts';
import { haveTaskInCommon } from '../core/report/setup.ts';
import type { RunSide } from '../core/report/side.ts';
import { countTrials, type RunTally } from '../core/report/tally.ts';
import type { Comparison } from '../core/report/types.ts';
import { awaitsVerdict } from '../core/report/verdict.ts';
import { readSide, readTally } from '../core/runs/read-report.ts';
import { readState } from '../core/runs/state.ts';
import { statusOf } from '../core/schemas/counts.ts';
import { UsageError } from '../core/schemas/errors.ts';
import type { Run } from '../core/schemas/run.ts';
import type { Version } from '../core/schemas/suite.ts';
import { gateSettings } from '../core/schemas/thresholds.ts';
import type { Store } from '../core/store/store.ts';
import { connectStore } from './open-store.ts';
import { type RunReference, requireVersion, resolveRun } from './run-reference.ts';

/** A comparison with the two sides that it was made from. */
export interface ComparedRuns {
  comparison: Comparison;
  base: { run: Run; side: RunSide };
  candidate: { run: Run; side: RunSide };
}

interface CompareOptions {
  strict?: boolean;
}

/** Holds `second` to `first` by the thresholds of `second`. Each is `RUN` or `RUN:VERSION`. */
export async function compareRuns(first: string, second: string, options: CompareOptions = {}): Promise<Comparison> {
  return (await readComparison(await connectStore(), first, second, options)).comparison;
}

export async function readComparison(
  store: Store,
  first: string,
  second: string,
  { strict }: CompareOptions = {},
): Promise<ComparedRuns> {
  const [base, candidate] = await Promise.all([resolveRun(store, first), resolveRun(store, second)]);
  const [baseVersion, candidateVersion] = [versionOf(base, candidate), versionOf(candidate, base)];
  requireCommonTask(base.run, candidate.run);
  const baseTally = await readTally(store, base.run);
  const candidateTally = candidate.run.run_id === base.run.run_id ? baseTally : await readTally(store, candidate.run);
  const baseSide = await readSide(store, baseTally, baseVersion, candidate.run.tasks);
  const candidateSide = await readSide(store, candidateTally, candidateVersion, base.run.tasks);
  const settings = gateSettings({ ...candidate.run.thresholds, ...(strict && { strict }) });
  const unfinished = await unfinishedOf(store, [...new Set([baseTally, candidateTally])]);
  return {
    comparison: { ...compareSides(baseSide, candidateSide, settings), ...(unfinished.length > 0 && { unfinished }) },
    base: { run: base.run, side: baseSide },
    candidate: { run: candidate.run, side: candidateSide },
  };
}

async function unfinishedOf(store: Store, tallies: RunTally[]): Promise<NonNullable<Comparison['unfinished']>> {
  const runs = tallies.map(async ({ run: { run_id }, versions }) => {
    const trials = countTrials([...versions.values()].flatMap(({ tasks }) => [...tasks.values()]));
    return { run_id, status: statusOf(trials, (await readState(store, run_id)).state), trials };
  });
  return (await Promise.all(runs)).filter(awaitsVerdict);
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
