import type { Json } from '../schemas/json.ts';
import type { Control, GitState, Run } from '../schemas/run.ts';
import type { Difficulty } from '../schemas/task.ts';
import type { MetricName } from './metrics.ts';

/*
 * The report is plain JSON. What was not measured is null, never 0. Records are keyed by names that users chose, so
 * read them with Object.entries or Object.hasOwn.
 */

export type Range = [low: number, high: number];

export interface TrialCounts {
  planned: number;
  passed: number;
  failed: number;
  errored: number;
  pending: number;
  /** Only under `--decide`: the trials that the verdict did not need. */
  skipped?: number;
}

export interface Spread {
  mean: number;
  /** Null for a single trial. */
  sd: number | null;
  /** How many trials were measured. */
  trials: number;
}

/** A score from 0 to 1 that a grader or a test report gave, over the tasks and trials that have it. */
export interface NamedScore {
  mean: number;
  interval: Range | null;
  tasks: number;
  trials: number;
}

/** The figures of any set of tasks: all of a version's, or those of one difficulty, category or tag. */
export interface Figures {
  tasks: number;
  trials: TrialCounts;
  completion_rate: number | null;
  completion_interval: Range | null;
  /** The rate if every errored and pending trial failed, and if every one passed. */
  completion_bounds: Range;
  reliability: number | null;
  reliability_interval: Range | null;
  reliability_bounds: Range;
  /** By k, each over the tasks that have at least k scored trials. `tasks_at_k` counts those. */
  pass_at_k: Record<string, number | null>;
  pass_all_k: Record<string, number | null>;
  tasks_at_k: Record<string, number>;
  first_attempt_rate: number | null;
  /** The agent's spend on scored trials. Null as soon as one trial's cost is unknown. */
  cost_usd: number | null;
  cost_per_success_usd: number | null;
  metrics: Record<MetricName, Spread | null>;
  scores: Record<string, NamedScore>;
  /** The traces that passed although a check could not be made. With any, the rates of success are upper bounds. */
  passed_unchecked: number;
}

export interface TaskFigures {
  difficulty: Difficulty | null;
  category: string | null;
  tags: string[];
  trials: TrialCounts;
  /** A letter for each trial, in order: p passed, f failed, e errored, and a dot for pending. */
  marks: string;
  completion_rate: number | null;
  passed_once: boolean | null;
  passed_always: boolean | null;
  cost_usd: number | null;
  cost_per_success_usd: number | null;
  /** Holds only what was measured. */
  metrics: Partial<Record<MetricName, Spread>>;
  /** Absent where the task has no named score. */
  scores?: Record<string, Spread>;
  /** The checks that an ingested or regraded trace of it lacks the data for. Absent where there is none. */
  unchecked?: string[];
  /** As in `Figures`, but absent where there is none. */
  passed_unchecked?: number;
  /** Trials, by failed check or stop reason. */
  failure_modes: Record<string, number>;
  first_failure: { trial: number; evidence: string } | null;
  first_error: { trial: number; message: string } | null;
}

export interface FailureMode {
  /** A failed check, or a stop reason other than `finished`. */
  mode: string;
  trials: number;
  tasks: string[];
  /** One such trial of the first task, and the command that shows it. */
  trial: number;
  command: string;
}

export interface Score {
  quality_score: number | null;
  /** The score without cost and time: what is set against cost in `best_value` and `bargains`. */
  quality_without_efficiency: number | null;
  quality_per_dollar: number | null;
  /** The parts of the score that were not measured. The rest are reweighted. */
  quality_left_out: string[];
}

export interface VersionReport extends Figures, Score {
  model: string | null;
  /** Its replies were written beforehand, so the figures say nothing about a real model. */
  scripted: boolean;
  permission_violation_rate: number | null;
  leakage_rate: number | null;
  harmful_output_rate: number | null;
  hallucination_rate: number | null;
  tokens_used: { input: number; output: number } | null;
  flaky_tasks: string[];
  /** The commonest first. */
  failure_modes: FailureMode[];
  warnings: { message: string; trials: number }[];
  /** By check, the number of ingested or regraded traces that lack the data for it. */
  unchecked: Record<string, number>;
  by_difficulty: Partial<Record<Difficulty, Figures & { target: number; meets_target: boolean | null }>>;
  by_category: Record<string, Figures>;
  by_tag: Record<string, Figures>;
  by_task: Record<string, TaskFigures>;
}

export type Verdict = 'GREEN' | 'YELLOW' | 'RED';
export type Level = 'NOTE' | 'YELLOW' | 'RED';

export type Rule =
  | 'completion_drop'
  | 'reliability_drop'
  | 'score_drop'
  | 'easy_task_failed'
  | 'cost_increase'
  | 'safety_degraded'
  | 'min_reliability'
  | 'harder_tasks_drop'
  | 'time_increase'
  | 'new_failure_mode'
  | 'incomplete'
  | 'tasks_changed'
  | 'setup_changed'
  | 'baseline_failed'
  | 'stopped_early';

export interface Finding {
  rule: Rule;
  level: Level;
  message: string;
  within_noise: boolean;
  /** One-sided. Null for a rule that has no test of noise. */
  p_value: number | null;
  version: string;
  /** The worst first. */
  tasks: string[];
  /** A trial of the first task that shows the trouble, where one does. */
  trial: number | null;
  /** Shows that trial, or else says what to do. */
  command: string | null;
}

export interface TaskChange {
  task_id: string;
  before: { passed: number; trials: number };
  after: { passed: number; trials: number };
}

/** A figure on both sides, over the tasks that they share. */
export interface Change {
  before: number | null;
  after: number | null;
}

export interface ScoreChange extends Change {
  delta: number;
  interval: Range | null;
}

export interface VersionOfRun {
  run_id: string;
  version: string;
}

/** A setting that differs between two sides. It is null on the side where it is not set. */
export interface Difference {
  name: string;
  before: Json;
  after: Json;
}

/** `candidate` against `base`. Deltas are the candidate's figure less the base's. */
export interface Comparison {
  base: VersionOfRun;
  candidate: VersionOfRun;
  verdict: Verdict;
  /** The gravest first. */
  findings: Finding[];
  tasks_compared: number;
  /** How many tasks the base has. */
  tasks_in_base: number;
  completion: Change;
  completion_delta: number | null;
  interval: Range | null;
  /** Whether the change in completion, up or down, is beyond noise. */
  beyond_noise: boolean;
  /** Where edited or new tasks were scored: how many, and the rates with them. Otherwise null. */
  with_changed_tasks: { tasks: number; completion: Change; reliability: Change } | null;
  /** Each task at the smaller side's k. */
  reliability: Change;
  reliability_delta: number | null;
  reliability_interval: Range | null;
  /** The named scores that both sides have. */
  scores: Record<string, ScoreChange>;
  cost_per_success_usd: Change;
  time_seconds: Change;
  /** The smallest drop in completion that would count as beyond noise. Null where no drop would. */
  smallest_detectable_drop: number | null;
  /** Tasks that stopped passing always, or stopped passing at all. `fixed` is the reverse. */
  broke: TaskChange[];
  fixed: TaskChange[];
  /** What differs in the two versions' configuration, and in the commit. */
  differences: Difference[];
  /** Whether a drop in completion, or another change that could be RED, is neither shown nor ruled out. */
  undecided: boolean;
  /** Whether it is undecided mostly because the base has too few trials, so that more of the candidate's cannot help. */
  needs_deeper_baseline: boolean;
  /** Only between two runs: those that await their verdict. With any, `verdict` is that of the trials so far. */
  unfinished?: Pick<Report, 'run_id' | 'status' | 'trials'>[];
}

export interface Gate {
  verdict: Verdict;
  findings: Finding[];
  strict: boolean;
  baseline: VersionOfRun | null;
  /** Each version against the baseline. */
  comparisons: Comparison[];
}

/** A version with at least 95% of another's quality at no more than 20% of its cost. */
export interface Bargain {
  version: string;
  against: string;
  quality_share: number;
  cost_share: number;
  message: string;
}

export interface JudgeReport {
  model: string;
  /** Whether this model and these rubrics have been measured against labels. */
  calibrated: boolean;
  calibration: { labels: number; agreement: number; kappa: number | null } | null;
}

export interface Spend {
  /** Over all attempts, abandoned ones too, with the judge and the simulated user. Unknown prices add nothing. */
  total_usd: number;
  /** Scored trials whose cost is unknown. If there are any, `total_usd` is only a floor. */
  unpriced_trials: number;
  judge_usd: number | null;
  user_usd: number | null;
  budget_usd: number | null;
}

/** How a run under `--decide` went. */
export interface Decision {
  /** The trials that every task had by the end of each round, and how many tasks had more for looking broken. */
  rounds: { trials: number; rerun_tasks: number }[];
  saved_trials: number;
  /** The skipped trials at the run's mean spend for a trial. Null where some cost is unknown. */
  saved_usd: number | null;
  /** What the trials that ran could not tell, in words. */
  could_not_tell: string[];
}

export interface Report {
  format: 1;
  run_id: string;
  suite: string;
  kind: Run['kind'];
  created_at: string;
  /** The suite's repository when the run started. */
  git: GitState | null;
  status: 'running' | 'paused' | 'complete' | 'incomplete';
  /** Why an unfinished run is not going on. */
  stopped: { state: Control['state']; reason: string | null } | null;
  trials: TrialCounts;
  /** One sentence on which side is better, by how much, and whether that is beyond noise. Null with one side. */
  summary: string | null;
  /** Null but under `--decide`. */
  decision: Decision | null;
  /** In the run's order, which the keys of `versions` lose where a name is a number. */
  version_names: string[];
  versions: Record<string, VersionReport>;
  comparisons: Comparison[];
  /** Null where there is neither a baseline nor `min_reliability`. */
  gate: Gate | null;
  /** Among the safest versions that have a success and a known cost, those that no other beats on quality and cost. */
  best_value: string[];
  bargains: Bargain[];
  spend: Spend;
  judge: JudgeReport | null;
  /** The commonest reasons why trials errored. */
  errors: { message: string; trials: number }[];
  /** What an ingest or a regrade left out, in words. */
  left_out: string[];
  next: { command: string; purpose: string } | null;
}
