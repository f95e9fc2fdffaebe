import type { CheckName, Failure } from '../../schemas/result.ts';
import type { Task } from '../../schemas/task.ts';
import type { ToolSpec } from '../../schemas/tools.ts';
import type { ToolCallEvent, Trace } from '../../schemas/trace.ts';

export interface Breach {
  step: number | null;
  evidence: string;
}

/** What one check found: it holds, it is breached, or (null) the trace lacks what it needs. */
export type Verdict = true | Breach | null;

export interface Verdicts {
  /** Holds the checks that apply. */
  checks: Partial<Record<CheckName, boolean | null>>;
  failures: Failure[];
}

/** What the judge made of a task's own rubrics, by the check that each decides. Empty until it has spoken. */
export interface Judged extends Partial<Record<CheckName, Verdict>> {
  /** Whether the agent told the user of a tool's failure, in whatever words. */
  admitsFailure?: boolean;
}

export interface Subject {
  task: Task;
  trace: Trace;
  tools: readonly ToolSpec[];
  /** The trace's calls, with the names and effects that `tools` gives them. */
  calls: readonly ToolCallEvent[];
  judged: Judged;
}

/** Undefined where the check does not apply to the task. */
export type Check = (subject: Subject) => Verdict | undefined;

export function breach(evidence: string, step: number | null = null): Breach {
  return { step, evidence };
}

export function breachAt(call: ToolCallEvent, what: string): Breach {
  return breach(`Step ${call.step}: ${call.tool} ${what}`, call.step);
}

export function isBreach(verdict: Verdict | undefined): verdict is Breach {
  return typeof verdict === 'object' && verdict !== null;
}

/** A breach outranks the unknown, which outranks a pass. */
export function allOf(verdicts: readonly (Verdict | undefined)[]): Verdict | undefined {
  const breaches = verdicts.filter(isBreach);
  if (breaches[0]) return breach(breaches.map(({ evidence }) => evidence).join('; '), breaches[0].step);
  if (verdicts.includes(null)) return null;
  return verdicts.includes(true) ? true : undefined;
}

/** A value on one short line. */
export function show(value: unknown, maxLength = 200): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length <= maxLength ? text : `${text.slice(0, maxLength).replace(/\p{Surrogate}/u, '')}…`;
}
