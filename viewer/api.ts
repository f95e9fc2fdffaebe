import type { Report, TrialCounts, Verdict, VersionReport } from '../core/report/types.ts';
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

const query = (fields: Record<string, string>): string => new URLSearchParams(fields).toString();

export const apiPath = {
  runs: (limit: number): string => `/api/runs?limit=${limit}`,
  overview: (run: string): string => `/api/overview?${query({ run })}`,
  matrix: (run: string): string => `/api/matrix?${query({ run })}`,
  trial: ({ run, task, version, trial }: TrialRef): string =>
    `/api/trial?${query({ run, task, version, trial: String(trial) })}`,
};

/** How many runs the list shows at first, and adds on request. */
export const RUNS_PER_PAGE = 50;

/** What an HTML file holds in place of a server. */
export interface Snapshot {
  run_id: string;
  /** Says which traces are inside. */
  contents: string;
  /** By `apiPath`. */
  answers: Record<string, unknown>;
}

export interface RunSummary extends Pick<Report, 'suite' | 'kind' | 'created_at' | 'status' | 'trials'> {
  /** The gate's. Null where there is no gate. */
  verdict: Verdict | null;
  spent_usd: number | null;
  versions: ({ name: string } & Pick<VersionReport, 'reliability' | 'cost_per_success_usd'>)[];
}

/** With neither `summary` nor `error`, the run is still being read. */
export interface ListedRun {
  run_id: string;
  summary?: RunSummary;
  error?: string;
}

export interface RunList {
  total: number;
  /** Newest first. */
  runs: ListedRun[];
}

export interface Overview {
  /** With `by_task` and `by_tag` emptied, since they are most of its size. */
  report: Report;
  /** Empty once the run is complete. */
  shards: TrialCounts[];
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
  /** In the order of `Matrix.versions`. */
  cells: MatrixCell[];
  /** Null where the baseline lacks the task, or had it in another form. */
  baseline: { passed: number; trials: number } | null;
  broke: boolean;
}

export interface Matrix {
  status: Report['status'];
  versions: string[];
  has_baseline: boolean;
  rows: MatrixRow[];
}

export interface Call
  extends Pick<ToolCallEvent, 'tool' | 'result' | 'outcome' | 'effect' | 'applied' | 'approved' | 'fault'> {
  arguments: [name: string, value: string][];
  /** Equal where two calls have the same arguments, in whatever order. */
  arguments_hash: string;
  /** The method, URL and status, where the call came by a route. */
  http: string | null;
  /** The backend requests that the call made. */
  requests: Call[];
}

/** One row of a timeline. A model's reply that calls tools is part of its first call. */
export interface Moment {
  kind: 'system' | 'user' | 'note' | 'side_call' | 'reply' | 'call';
  step: number | null;
  at: number | null;
  seconds: number | null;
  text: string;
  reasoning: string;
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
  /** Why the content, or the difference, cannot be shown. */
  remark: string | null;
}

export interface Evidence {
  moments: Moment[];
  answer: string | null;
  stop_message: string | null;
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
  result: Result;
  /** Null where no trace was stored. */
  evidence: Evidence | null;
  siblings: Siblings[];
  /** The trial to set beside this one: one that passed if this did not, and the reverse. */
  counterpart: TrialRef | null;
}
