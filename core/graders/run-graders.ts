import { hasNote, NOTES } from '../schemas/notes.ts';
import type { Grading } from '../schemas/result.ts';
import type { Task } from '../schemas/task.ts';
import type { ToolSpec } from '../schemas/tools.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import { described } from './checks/calls.ts';
import { allOf, CheckError, isBreach, isUndecided, undecided, type Verdict } from './checks/verdict.ts';
import { writtenCall } from './checks/written-calls.ts';
import type { Evidence, Grade, Grader, Judged, Observed } from './grader.ts';
import { GRADERS } from './registry.ts';

export interface Graded extends Pick<Grading, 'checks' | 'failures' | 'scores' | 'evidence'> {
  status: 'passed' | 'failed' | 'errored';
  /** The cause and the fix, where the trial is errored. */
  error?: string;
  warnings: string[];
}

const DEFAULT_LIMITS = ['steps', 'time'];
/** With one of these in its way, an agent that missed its goal may have done nothing wrong. */
const OBSTACLES = ['not_served', 'request_refused', 'certificate_refused', 'service_offline'] as const;
const ONLY_SCORES = "A task's graders only report scores, so any answer passes it. Give one a `min`.";

interface Trial {
  task: Task;
  trace: Trace;
  tools: readonly ToolSpec[];
  judged?: Judged;
  observed?: Observed;
}

/** Whether an infrastructure fault interrupted the trial. */
export function wasCutShort(trace: Trace): boolean {
  return trace.origin === 'sandbox' && trace.stop_reason === null;
}

/**
 * The one place that decides whether a trial gets a score. It fails on evidence of the agent's fault, passes on
 * evidence that every check holds, and is otherwise errored. A production trace is graded by the checks that can be made.
 */
export function runGraders(
  { task, trace, tools, judged, observed }: Trial,
  graders: readonly Grader[] = GRADERS,
): Graded {
  const calls = toolCallsIn(trace.events).map((call) => described(call, tools));
  const known = { task, trace, tools, calls, judged, ...observed };
  const grades = graders.flatMap((grader) =>
    gradesOf(grader, known).map((grade) => ({
      ...grade,
      verdict: grade.verdict && allowingForGaps(grade.verdict, grader, known),
    })),
  );
  const verdicts = [...new Set(grades.map(({ name }) => name))].flatMap((check) => {
    const verdict = allOf(grades.filter(({ name }) => name === check).map((grade) => grade.verdict));
    return verdict ? [{ check, verdict }] : [];
  });
  const held = verdicts.filter(({ verdict }) => verdict === true).map(({ check }) => check);
  const failures = verdicts.flatMap(({ check, verdict }) => (isBreach(verdict) ? [{ check, ...verdict }] : []));
  const open = verdicts.flatMap(({ check, verdict }) => (isUndecided(verdict) ? [{ check, ...verdict }] : []));
  const scores = grades.flatMap(({ name, score }) => (score === undefined ? [] : [[name, score] as const]));
  const graded = {
    checks: Object.fromEntries(
      verdicts.map(({ check, verdict }) => [check, isUndecided(verdict) ? null : verdict === true]),
    ),
    failures,
    ...(scores.length > 0 && { scores: Object.fromEntries(scores) }),
    warnings: grades.flatMap(({ warning }) => warning ?? []),
  };

  if (failures.length > 0) {
    const evidence = failures.map(({ check, evidence }) => `${check}: ${evidence}`).join('\n');
    return { ...graded, status: 'failed', evidence };
  }
  const isBroken = open.some((verdict) => verdict.isBroken);
  const isUngraded = held.length === 0 && scores.length === 0;
  if (isUngraded || isBroken || (open.length > 0 && (trace.origin === 'sandbox' || held.length === 0))) {
    const lead = isUngraded && !isBroken ? ['The trace lacks the data for every check.'] : [];
    const causes = [...new Set(open.map(({ missing }) => missing))].map((cause) => {
      const names = open.filter(({ missing }) => missing === cause).map(({ check }) => check);
      return `No evidence for ${names.join(', ')}: ${cause}`;
    });
    return { ...graded, status: 'errored', evidence: '', error: [...lead, ...causes].join(' ') };
  }
  if (scores.length > 0 && held.every((check) => DEFAULT_LIMITS.includes(check))) graded.warnings.push(ONLY_SCORES);
  const unchecked = open.map(({ check }) => check).join(', ');
  const summary = summaryOf(grades) || `Passed: ${held.join(', ') || 'no check applies'}`;
  const evidence = unchecked ? `${summary}. Not checked, for lack of data: ${unchecked}` : summary;
  return { ...graded, status: 'passed', evidence };
}

function gradesOf(grader: Grader, evidence: Evidence): Grade[] {
  try {
    return grader.grade(evidence);
  } catch (error) {
    if (!(error instanceof CheckError && grader.name)) throw error;
    return [{ name: grader.name, verdict: undecided(error.message) }];
  }
}

function summaryOf(grades: readonly Grade[]): string {
  return grades.flatMap(({ summary }) => summary ?? []).join('; ');
}

/** In a trace with a gap, a verdict stands only if nothing that happened in the gap could change it. */
function allowingForGaps(verdict: Verdict, grader: Grader, evidence: Evidence): Verdict {
  const { kind, readsCalls, readsState, needsTaskTools } = grader;
  const { trace } = evidence;
  if (needsTaskTools && hasNote(trace, 'tools_unused')) return undecided(NOTES.tools_unused);
  const obstacle = OBSTACLES.find((code) => hasNote(trace, code));
  if (kind === 'goal' && isBreach(verdict) && obstacle) return undecided(NOTES[obstacle]);
  if (readsState && isBreach(verdict) && hasNote(trace, 'mcp_unused')) return undecided(NOTES.mcp_unused);
  if (wasCutShort(trace)) {
    const mayChange = verdict === true || (kind === 'goal' && trace.answer === null);
    return mayChange ? undecided('The trial was interrupted. Retry the run.') : verdict;
  }
  const mayChange = kind === 'rule' ? verdict === true : isBreach(verdict);
  if (!readsCalls || !mayChange) return verdict;
  if (hasNote(trace, 'mcp_bypassed')) return undecided(NOTES.mcp_bypassed);
  if (hasNote(trace, 'calls_unseen'))
    return undecided('The trace does not show every tool call. Record message content.');
  return writtenCall(grader.toolsSought?.(evidence) ?? [], evidence) ?? verdict;
}
