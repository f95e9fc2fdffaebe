import type { Comparison, Report, TrialCounts, Verdict, VersionReport } from '../core/report/types.ts';
import type { Calibration } from '../core/schemas/calibration.ts';
import type { LabelledTrial, TrialLabel } from '../core/schemas/labels.ts';
import type { Usage } from '../core/schemas/model.ts';
import type { Result, TrialStatus } from '../core/schemas/result.ts';
import type { RunTask } from '../core/schemas/run.ts';
import type { ChangedFile, ToolCallEvent, VerifierOutput } from '../core/schemas/trace.ts';
import { MARK_OF } from '../core/util/format.ts';

/* What the page is told, by the server or from inside an HTML file. The browser loads this module too. */

export interface TrialRef {
  run: string;
  task: string;
  version: string;
  trial: number;
}

/** Each is `RUN` or `RUN:VERSION`. */
export interface RunPair {
  base: string;
  candidate: string;
}

const query = (fields: Record<string, string>): string => new URLSearchParams(fields).toString();

export const apiPath = {
  runs: (limit: number, suite: string): string => `/api/runs?${query({ limit: String(limit), suite })}`,
  overview: (run: string): string => `/api/overview?${query({ run })}`,
  matrix: (run: string): string => `/api/matrix?${query({ run })}`,
  reasons: (run: string): string => `/api/reasons?${query({ run })}`,
  comparison: ({ base, candidate }: RunPair): string => `/api/comparison?${query({ base, candidate })}`,
  review: (run: string): string => `/api/review?${query({ run })}`,
  labels: (run: string): string => `/api/labels?${query({ run })}`,
  calibration: (run: string): string => `/api/calibration?${query({ run })}`,
  trial: ({ run, task, version, trial }: TrialRef): string =>
    `/api/trial?${query({ run, task, version, trial: String(trial) })}`,
};

/** How many runs the list shows at first, and adds on request. */
export const RUNS_PER_PAGE = 50;

/** What an HTML file holds in place of a server. */
export interface Snapshot {
  /** What the file opens at: a run, or a comparison of two. */
  home: { run: string } | RunPair;
  /** Says which traces are inside. */
  contents: string;
  /** By `apiPath`. */
  answers: Record<string, unknown>;
}

/** What a run covered. Only runs of one scope can be set side by side, since reliability falls as k rises. */
export interface Scope {
  key: string;
  /** Such as "3 of 12 tasks, k = 1". */
  words: string;
  whole_suite: boolean;
  k: number;
}

export interface RunSummary extends Pick<Report, 'suite' | 'kind' | 'created_at' | 'git' | 'status' | 'trials'> {
  /** The gate's. Null where there is no gate, and `awaited` where it is too early to say. */
  verdict: Verdict | 'awaited' | null;
  scope: Scope;
  last_active_at: string;
  spent_usd: number | null;
  versions: ({ name: string; upper_bound: boolean } & Pick<VersionReport, 'reliability' | 'cost_per_success_usd'>)[];
}

/** With neither `summary` nor `error`, the run is still being read. */
export interface ListedRun {
  run_id: string;
  summary?: RunSummary;
  error?: string;
}

export type TrendRun = Pick<RunSummary, 'kind' | 'created_at' | 'scope' | 'versions'> & { run_id: string };

export interface RunList {
  /** In the store, or of the suite that was asked for. */
  total: number;
  /** Newest first. */
  runs: ListedRun[];
  suites: string[];
  /** Every complete run of the suite that was asked for, or else of the newest run's, oldest first. */
  trend: { suite: string; runs: TrendRun[] } | null;
  /** How many of the store's runs have yet to be read, and so may be missing from `suites` and `trend`. */
  unread: number;
}

export interface Overview {
  /** As in a digest. */
  report: Report;
  /** Empty once the run is complete. */
  shards: TrialCounts[];
  /** The report's commonest errors, each with a trial that met it. */
  errors: { message: string; trials: number; example: TrialRef | null }[];
  last_active_at: string;
  /** Null unless `baseline pin` has taken one of its versions. */
  pin: { version: string; pinned_at: string } | null;
  temporal_url: string | null;
}

/** A task's trials in one version, a letter each. */
export type Marks = string;
const STATUS_OF = new Map(Object.entries(MARK_OF).map(([status, mark]) => [mark as string, status as TrialStatus]));

export function statusesIn(marks: Marks): TrialStatus[] {
  return [...marks].map((mark) => STATUS_OF.get(mark) ?? 'pending');
}

export interface MatrixCell {
  marks: Marks;
  modes: string[];
  /** Why the first trial that failed or errored did so. */
  reason: string | null;
}

export interface MatrixRow extends Pick<RunTask, 'task_id' | 'difficulty' | 'category' | 'tags'> {
  /** In the order of `Matrix.columns`. */
  cells: MatrixCell[];
  /** Null where the baseline lacks the task, or had it in another form. */
  baseline: { passed: number; trials: number } | null;
  broke: boolean;
}

export interface MatrixColumn {
  run: string;
  version: string;
  label: string;
}

export interface Matrix {
  status: Report['status'];
  /** Its rows are production traces. */
  ingested: boolean;
  columns: MatrixColumn[];
  has_baseline: boolean;
  rows: MatrixRow[];
}

/** All that is said of why a trial failed or errored. Of a version's trials that share a text, the first is given. */
export interface Reason extends TrialRef {
  text: string;
}

export interface ComparedSide extends Pick<Report, 'run_id' | 'suite' | 'created_at' | 'git' | 'version_names'> {
  version: string;
}

export interface RunComparison {
  comparison: Comparison;
  base: ComparedSide;
  candidate: ComparedSide;
  /** The base's column, then the candidate's. */
  matrix: Matrix;
}

/** The sample that `passk calibrate` takes, with nothing of the judge's verdicts. */
export interface Review {
  trials: LabelledTrial[];
  labels: TrialLabel[];
}

export interface ReviewOutcome {
  calibration: Calibration;
  /** There are too few labels to trust the figures. */
  rough: boolean;
  disagreements: (TrialLabel & { judge: string; reason: string })[];
}

export interface Call
  extends Pick<ToolCallEvent, 'tool' | 'result' | 'outcome' | 'effect' | 'applied' | 'approved' | 'fault'> {
  arguments: [name: string, value: string][];
  /** Equal where two calls have the same arguments, in whatever order. */
  arguments_hash: string;
  /** The time of this call and the others that the agent ran with it. It is then no part of the moment's `seconds`. */
  shared_seconds: number | null;
  /** The method, URL and status, where the call came by a route. */
  http: string | null;
  /** It repeated an idempotency key, so the tool did not run again. */
  deduplicated: boolean;
  /** The backend requests that the call made. */
  requests: Call[];
}

export interface Attachment {
  name: string;
  /** A data URL. Null for a file that is no image. */
  image: string | null;
}

/** One row of a timeline. A model's reply that calls tools is part of its first call. Its texts are as they were. */
export interface Moment {
  kind: 'system' | 'user' | 'history' | 'note' | 'side_call' | 'reply' | 'call';
  /** Who spoke, in the task's history. */
  role?: string;
  step: number | null;
  at: number | null;
  seconds: number | null;
  text: string;
  reasoning: string;
  attachments?: Attachment[];
  usage: Usage | null;
  cost_usd: number | null;
  call: Call | null;
}

/** Values are JSON text. Null where the place does not exist on that side. */
export interface StateChange {
  path: string;
  before: string | null;
  after: string | null;
}

export interface FileChange extends Pick<ChangedFile, 'path' | 'change' | 'bytes'> {
  before: string | null;
  after: string | null;
  /** A data URL, where the file is an image. */
  image: string | null;
  /** What a diff cannot show, or why there is none. */
  remarks: string[];
}

export interface Evidence {
  moments: Moment[];
  answer: string | null;
  stop_reason: Result['stop_reason'];
  stop_message: string | null;
  /** Null where a production trace gave no date. */
  started_at: string | null;
  /** The models that the agent named in its requests, and those that answered them. */
  models: { asked: string[]; answered: string[] };
  /** The words by which the trial failed `must_not_reveal`, as the agent wrote them. */
  leaked: string[];
  /** Null where the state was not seen. */
  state: { changes: StateChange[]; total: number } | null;
  files: FileChange[];
  verifier: VerifierOutput | null;
  stderr: string | null;
  service_logs: { name: string; log: string }[];
}

/** The same task's trials in one version of this run, or in the baseline's run. */
export interface Siblings {
  run: string;
  version: string;
  baseline: boolean;
  marks: Marks;
}

export interface Trial {
  ref: TrialRef;
  suite: string;
  /** What the task says, in prose, should happen. */
  expected: string[];
  /** By the check that each decides. */
  rubrics: [check: string, text: string][];
  verifier_command: string | null;
  /** The agent has finished, and only the judge's verdict is missing. */
  awaits_judge: boolean;
  /** Where a trial has a trace but no score, its metrics are taken from the trace. */
  result: Result;
  /** Null where no trace was stored. */
  evidence: Evidence | null;
  siblings: Siblings[];
  /** The trial to set beside this one: one that passed if this did not, and the reverse. */
  counterpart: TrialRef | null;
}
