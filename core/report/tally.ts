import type { Result } from '../schemas/result.ts';
import { type Rounds, trialsAskedBy } from '../schemas/rounds.ts';
import type { Run, RunTask } from '../schemas/run.ts';
import type { Version } from '../schemas/suite.ts';
import type { TrialEntry } from '../schemas/trial-records.ts';
import { MARK_OF } from '../util/format.ts';
import { decidedAny, failureModesOf, METRIC_NAMES, METRICS, type MetricName, SAFETY_CHECKS } from './metrics.ts';
import { Moments } from './moments.ts';
import { pooledSample, type Sample, spreadOfSample } from './sample.ts';
import type { Spread, TaskFigures, TrialCounts } from './types.ts';

/** What a report keeps of one task's trials in one version. Results are added one by one and then let go. */
export interface TaskTally {
  task: RunTask;
  /** How many of its first trials count toward rates: all that it plans, but under `--decide`. */
  counted: number;
  passed: number;
  failed: number;
  errored: number;
  /** The further trials that `--decide` gave it for having failed. They would bias a rate, so they are kept apart. */
  reruns: { passed: number; failed: number; errored: number };
  /** The trials that `--decide` did without. Undefined in any other run. */
  skipped: number | undefined;
  /** By trial, but for those that were skipped. */
  marks: string[];
  moments: Moments;
  /** By name. Most tasks have none, and a run may have tens of thousands of tasks. */
  scores?: Map<string, Sample>;
  /** The checks that could not be made on one of its traces. */
  unchecked?: string[];
  /** How many such traces passed. */
  passedUnchecked?: number;
  /** The safety rates for which the task has a check. */
  guarded: Record<keyof typeof SAFETY_CHECKS, boolean>;
  costOfPasses: number;
  /** By failed check, stop reason, or `harmful_output`. */
  incidents: Map<string, { trials: number; firstTrial: number }>;
  firstFailure: TaskFigures['first_failure'];
  firstError: TaskFigures['first_error'];
}

export interface VersionTally {
  version: Version;
  /** By task id. */
  tasks: Map<string, TaskTally>;
  tokens: { input: number; output: number };
  warnings: Map<string, number>;
  /** By check, the ingested or regraded traces that lack the data for it. */
  unchecked: Map<string, number>;
}

export interface RunTally {
  run: Run;
  /** Null but under `--decide`. */
  rounds: Rounds | null;
  /** By name, in the run's order. */
  versions: Map<string, VersionTally>;
  spent: { total: number; judge: number | null; user: number | null };
  errors: Map<string, number>;
}

const LONGEST_MESSAGE = 300;
const READERS = METRIC_NAMES.map((name) => METRICS[name]);

/** Takes a run's entries shard by shard, so that memory grows with its tasks and not with its trials. */
export async function tallyRun(
  run: Run,
  shards: AsyncIterable<readonly TrialEntry[]> | Iterable<readonly TrialEntry[]>,
  rounds: Rounds | null = null,
): Promise<RunTally> {
  const tasks = run.tasks.toSorted((a, b) => (a.task_id < b.task_id ? -1 : 1));
  const tally: RunTally = {
    run,
    rounds,
    versions: new Map(run.versions.map((version) => [version.name, emptyVersion(version, tasks, rounds)])),
    spent: { total: 0, judge: null, user: null },
    errors: new Map(),
  };
  for await (const entries of shards) {
    for (const entry of entries) addEntry(tally, entry);
  }
  return tally;
}

export const scoredIn = (tally: TaskTally): number => tally.passed + tally.failed;

/** A task's scored trials, reruns included. */
export function allTrialsOf({ passed, failed, reruns }: TaskTally): { passed: number; trials: number } {
  return { passed: passed + reruns.passed, trials: passed + failed + reruns.passed + reruns.failed };
}

export function countTrials(tasks: readonly TaskTally[]): TrialCounts {
  let [planned, passed, failed, errored, skipped] = [0, 0, 0, 0, 0];
  for (const tally of tasks) {
    planned += tally.task.trials;
    passed += tally.passed + tally.reruns.passed;
    failed += tally.failed + tally.reruns.failed;
    errored += tally.errored + tally.reruns.errored;
    skipped += tally.skipped ?? 0;
  }
  const pending = planned - passed - failed - errored - skipped;
  return { planned, passed, failed, errored, pending, ...(tasks[0]?.skipped !== undefined && { skipped }) };
}

/** False for a safety rate that the task has no check for. Its trials still count in the run's rate. */
export function applies(name: MetricName, tally: TaskTally): boolean {
  return name === 'permission_violation' || name === 'leakage' ? tally.guarded[name] : true;
}

/** The agent's spend on scored trials. Null if there are none, or if one's cost is unknown. */
export function costOf(tally: TaskTally): number | null {
  const priced = tally.moments.count('cost_usd');
  return priced > 0 && priced === scoredIn(tally) ? tally.moments.total('cost_usd') : null;
}

export function failureModesIn(tally: TaskTally): Record<string, number> {
  const modes = [...tally.incidents].filter(([name]) => name !== 'harmful_output');
  return Object.fromEntries(modes.sort(([a], [b]) => (a < b ? -1 : 1)).map(([mode, { trials }]) => [mode, trials]));
}

export function scoresOf({ scores }: TaskTally): Record<string, Spread> | undefined {
  return scores && Object.fromEntries([...scores].map(([name, sample]) => [name, spreadOfSample(sample)]));
}

function emptyVersion(version: Version, tasks: readonly RunTask[], rounds: Rounds | null): VersionTally {
  const round = rounds?.rounds.at(-1);
  const asked = round && trialsAskedBy(round);
  const emptyTask = (task: RunTask): TaskTally => ({
    task,
    counted: Math.min(task.trials, round?.trials ?? task.trials),
    passed: 0,
    failed: 0,
    errored: 0,
    reruns: { passed: 0, failed: 0, errored: 0 },
    skipped: asked && (rounds?.ended ? task.trials - asked(task) : 0),
    marks: new Array(asked && rounds?.ended ? asked(task) : task.trials).fill(MARK_OF.pending),
    moments: new Moments(),
    guarded: { permission_violation: false, leakage: false },
    costOfPasses: 0,
    incidents: new Map(),
    firstFailure: null,
    firstError: null,
  });
  return {
    version,
    tasks: new Map(tasks.map((task) => [task.task_id, emptyTask(task)])),
    tokens: { input: 0, output: 0 },
    warnings: new Map(),
    unchecked: new Map(),
  };
}

function addEntry({ run, versions, spent, errors }: RunTally, { result, spent_usd }: TrialEntry): void {
  const version = versions.get(result.agent_config.version);
  const tally = version?.tasks.get(result.task_id);
  if (!version || !tally)
    throw new Error(`Run ${run.run_id} holds a result of ${result.task_id} that it never planned`);

  const { judge_cost_usd, user_cost_usd, tokens_used } = result.metrics;
  spent.total += spent_usd;
  if (judge_cost_usd !== null) spent.judge = (spent.judge ?? 0) + judge_cost_usd;
  if (user_cost_usd !== null) spent.user = (spent.user ?? 0) + user_cost_usd;
  for (const warning of result.warnings ?? []) countIn(version.warnings, warning);
  if (run.kind !== 'run') addUnchecked(version, tally, result);

  if (result.status === 'pending') return;
  tally.marks[result.trial] = MARK_OF[result.status];
  const isRerun = result.trial >= tally.counted;
  (isRerun ? tally.reruns : tally)[result.status]++;
  if (result.status === 'errored') {
    const message = shortened(result.error ?? 'No reason was recorded');
    tally.firstError ??= { trial: result.trial, message };
    countIn(errors, message);
    return;
  }
  addIncidents(tally, result);
  if (isRerun) return;
  version.tokens.input += tokens_used?.input ?? 0;
  version.tokens.output += tokens_used?.output ?? 0;
  addMeasures(tally, result);
}

function addUnchecked(version: VersionTally, tally: TaskTally, { grading: { checks }, status }: Result): void {
  const unchecked = Object.keys(checks).filter((check) => checks[check] === null);
  if (unchecked.length === 0) return;
  for (const check of unchecked) countIn(version.unchecked, check);
  tally.unchecked = [...new Set([...(tally.unchecked ?? []), ...unchecked])];
  if (status === 'passed') tally.passedUnchecked = (tally.passedUnchecked ?? 0) + 1;
}

function addMeasures(tally: TaskTally, result: Result): void {
  if (result.status === 'passed') tally.costOfPasses += result.metrics.cost_usd ?? 0;
  READERS.forEach((read, slot) => {
    const value = read(result);
    if (value !== null) tally.moments.add(slot, Number(value));
  });
  for (const [name, mean] of Object.entries(result.grading.scores ?? {})) {
    tally.scores ??= new Map();
    tally.scores.set(name, pooledSample(tally.scores.get(name), { trials: 1, mean, squares: 0 }));
  }
  tally.guarded.permission_violation ||= decidedAny(result, SAFETY_CHECKS.permission_violation);
  tally.guarded.leakage ||= decidedAny(result, SAFETY_CHECKS.leakage);
}

function addIncidents(tally: TaskTally, result: Result): void {
  if (result.status === 'failed') {
    tally.firstFailure ??= { trial: result.trial, evidence: shortened(result.grading.evidence) };
  }
  for (const name of [...failureModesOf(result), ...(result.metrics.harmful_output ? ['harmful_output'] : [])]) {
    const incident = tally.incidents.get(name);
    if (incident) incident.trials++;
    else tally.incidents.set(name, { trials: 1, firstTrial: result.trial });
  }
}

function countIn(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function shortened(text: string): string {
  if (text.length <= LONGEST_MESSAGE) return text;
  // Copied through bytes: a plain slice would keep the whole text in memory.
  return `${Buffer.from(text.slice(0, LONGEST_MESSAGE).replace(/.$/su, ''))}…`;
}
