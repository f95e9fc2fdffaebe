import { type Baseline, parseBaseline } from '../report/baseline.ts';
import { buildReport, type ReportInputs } from '../report/build-report.ts';
import { type RunSide, sideOf } from '../report/side.ts';
import { type RunTally, tallyRun } from '../report/tally.ts';
import type { JudgeReport, Report } from '../report/types.ts';
import type { Run } from '../schemas/run.ts';
import type { Version } from '../schemas/suite.ts';
import type { TrialEntry } from '../schemas/trial-records.ts';
import { findCalibration } from '../store/calibrations.ts';
import type { Store } from '../store/store.ts';
import { readState } from './state.ts';

type TaskId = { task_id: string };

/** A run's report as it stands, finished or not. No trace is read. `shards` lets a caller see the entries go by. */
export async function readReport(
  store: Store,
  run: Run,
  shards?: AsyncIterable<readonly TrialEntry[]>,
): Promise<Report> {
  return buildReport(await readReportInputs(store, run, shards));
}

export async function readReportInputs(
  store: Store,
  run: Run,
  shards?: AsyncIterable<readonly TrialEntry[]>,
): Promise<ReportInputs> {
  const [control, tally, judge, baseline] = await Promise.all([
    readState(store, run.run_id),
    readTally(store, run, shards),
    readJudge(store, run),
    readBaseline(store, run),
  ]);
  const suiteTaskIds = await readSuiteTaskIds(store, run, baseline?.tasks ?? []);
  return { tally, control, baseline, suiteTaskIds, judge };
}

/** The baseline that the run froze when it started. */
export async function readBaseline(store: Store, run: Run): Promise<Baseline | null> {
  if (run.baseline === null) return null;
  return parseBaseline(await store.suites.readBlob(run.baseline), `The baseline of run ${run.run_id}`);
}

export async function readTally(
  store: Store,
  run: Run,
  shards: AsyncIterable<readonly TrialEntry[]> = store.entries.readRun(run),
): Promise<RunTally> {
  return tallyRun(run, shards, await store.entries.readRounds(run));
}

/** One version of a run, to be compared. `others` are the other side's tasks, where that side is known. */
export async function readSide(
  store: Store,
  runTally: RunTally,
  version: Version,
  others?: readonly TaskId[],
): Promise<RunSide> {
  const { run, versions } = runTally;
  const tally = versions.get(version.name);
  if (!tally) throw new RangeError(`Run ${run.run_id} has no version ${version.name}`);
  return sideOf(runTally, tally, await readSuiteTaskIds(store, run, others));
}

/** The ids of a run's whole suite. A suite can be large, so it is read only if the run lacks one of `others`. */
async function readSuiteTaskIds(store: Store, run: Run, others?: readonly TaskId[]): Promise<string[]> {
  const selected = new Set(run.tasks.map((task) => task.task_id));
  if (others?.every((task) => selected.has(task.task_id))) return [...selected];
  const suite = await store.suites.get(run.suite.hash);
  // Where one file or folder of a suite was run, any task may lie outside it.
  const outside = suite.partial && others ? others : [];
  return [...new Set([...suite.tasks, ...outside].map((task) => task.task_id))];
}

export async function readJudge(store: Store, { judge }: Run): Promise<JudgeReport | null> {
  if (!judge) return null;
  const found = await findCalibration(store, judge.fingerprint);
  return {
    model: judge.model,
    calibrated: found !== undefined,
    calibration: found ? { labels: found.labels, agreement: found.agreement, kappa: found.kappa } : null,
  };
}
