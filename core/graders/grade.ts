import { Fault } from '../schemas/errors.ts';
import { MCP_UNUSED_NOTE } from '../schemas/notes.ts';
import { type PlannedTrial, pendingResult } from '../schemas/plan.ts';
import { type Metrics, type Result, UNMEASURED } from '../schemas/result.ts';
import type { Run } from '../schemas/run.ts';
import type { Suite } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import { sumUsd, totalsOf } from '../schemas/totals.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import { CALLS_UNSEEN_NOTE, failedByOwnFault, hasNote } from './checks/calls.ts';
import { checkTrace, wasCutShort } from './checks/check-trace.ts';
import { sandboxVerifierOf } from './checks/regradable.ts';
import type { Verdicts } from './checks/verdict.ts';
import { askJudge, type JudgeOptions } from './judge/ask-judge.ts';
import { NOT_INSTALLED } from './verifier-output.ts';

interface GradeInput {
  run: Run;
  planned: PlannedTrial;
  suite: Suite;
  task: Task;
  trace: Trace;
}

/** Null where the judge must be asked, and for a trace cut short before the agent had broken any rule. */
export function ruleResult(input: GradeInput): Result | null {
  const { run, task, trace } = input;
  if (run.judge && !wasCutShort(trace)) return null;
  const verdicts = checkTrace({ task, trace, tools: run.tools });
  return wasCutShort(trace) && verdicts.failures.length === 0 ? null : resultOf(input, verdicts);
}

/** Rejects with a Fault where the judge gives no verdict, unless the rules have failed the trial already. */
export async function judgedResult(input: GradeInput, options: JudgeOptions): Promise<Result> {
  const { run, task, trace } = input;
  const costs: (number | null)[] = [];
  const onCall = (cost: number | null): void => {
    costs.push(cost);
    if (cost) options.onSpend(cost);
  };
  const judgeCost = (): number | null => (costs.length === 0 || costs.includes(null) ? null : sumUsd(costs));
  try {
    const { judged, scores, grading } = await askJudge(input, options, onCall);
    const verdicts = checkTrace({ task, trace, tools: run.tools, judged });
    const result = resultOf(input, verdicts, { ...scores, judge_cost_usd: judgeCost() });
    return { ...result, grading: { ...result.grading, ...grading } };
  } catch (error) {
    // Only a failure that no verdict could lift settles the trial.
    const verdicts = checkTrace({ task, trace, tools: run.tools, judged: { admitsFailure: true } });
    if (!(error instanceof Fault) || verdicts.failures.length === 0) throw error;
    const result = resultOf(input, checkTrace({ task, trace, tools: run.tools }), { judge_cost_usd: judgeCost() });
    return { ...result, warnings: [...(result.warnings ?? []), UNJUDGED_WARNING] };
  }
}

const UNJUDGED_WARNING = 'The judge gave no verdict on a trial that rule checks had failed, so it has no scores.';
const UNREAD_ANSWER_WARNING =
  'The agent gave up after a fault. Its answer is not plain either way, so only a judge can tell whether it said so.';
const NOT_INSTALLED_WARNING =
  'A verifier that failed could not find a program. If the image lacks it, no agent can pass: try `passk validate --run`.';

function resultOf(input: GradeInput, verdicts: Verdicts, judgeMetrics: Partial<Metrics> = {}): Result {
  const { run, planned, task, trace } = input;
  const warnings = warningsOf(input, verdicts);
  const base: Result = {
    ...pendingResult(run, planned),
    timestamp: trace.started_at,
    stop_reason: trace.stop_reason,
    ...(warnings.length > 0 && { warnings }),
  };
  const metrics = { ...measure(trace), ...judgeMetrics };
  const method = task.verification?.type ?? (task.expect.answer_rubric === undefined ? 'code' : 'rubric');
  const error = whyUndecided(trace, verdicts);
  if (error) {
    return { ...base, status: 'errored', metrics, grading: { method, pass: null, evidence: '', ...verdicts }, error };
  }
  const pass = verdicts.failures.length === 0;
  const firstAttempt = pass && !toolCallsIn(trace.events).some(failedByOwnFault);
  return {
    ...base,
    status: pass ? 'passed' : 'failed',
    metrics: { ...metrics, completed: pass, first_attempt: firstAttempt },
    grading: { method, pass, evidence: evidenceOf(input, verdicts), ...verdicts },
  };
}

function warningsOf(input: GradeInput, { checks }: Verdicts): string[] {
  const warnings = [MCP_UNUSED_NOTE, CALLS_UNSEEN_NOTE].filter((note) => hasNote(input.trace, note));
  if (checks.recovery === null && !wasCutShort(input.trace)) warnings.push(UNREAD_ANSWER_WARNING);
  const verifier = verifierOf(input);
  if (verifier && !verifier.passed && NOT_INSTALLED.test(verifier.output)) warnings.push(NOT_INSTALLED_WARNING);
  return warnings;
}

/** A regraded trace may hold the output of a verifier that the task no longer has. */
function verifierOf({ task, trace }: GradeInput): Trace['verifier'] {
  return sandboxVerifierOf(task) ? trace.verifier : null;
}

/** No failure is not yet a pass: something must have been checked, and a sandbox's outcome must have been seen. */
function whyUndecided(trace: Trace, { checks, failures }: Verdicts): string | undefined {
  if (failures.length > 0) return undefined;
  if (!Object.values(checks).includes(true)) return 'The trace lacks the data for every check';
  const unseen = trace.origin === 'sandbox' && (checks.outcome === null || checks.answer === null);
  return unseen ? 'The trace lacks the evidence to tell whether the task was done' : undefined;
}

function evidenceOf(input: GradeInput, { checks, failures }: Verdicts): string {
  if (failures.length > 0) return failures.map(({ check, evidence }) => `${check}: ${evidence}`).join('\n');
  const named = (value: boolean | null): string =>
    Object.entries(checks)
      .flatMap(([check, held]) => (held === value ? [check] : []))
      .join(', ');
  const verifier = verifierOf(input);
  const held = verifier?.passed ? verifier.evidence : `Passed: ${named(true)}`;
  return named(null) ? `${held}. Not checked, for lack of data: ${named(null)}` : held;
}

function measure(trace: Trace): Metrics {
  const { steps, tool_calls, usage, cost_usd } = totalsOf(trace.events);
  const misses = toolCallsIn(trace.events).filter((call) => call.outcome === 'recording_miss');
  return {
    ...UNMEASURED,
    time_seconds: trace.time_seconds,
    cost_usd,
    tokens_used: usage && { input: usage.input, output: usage.output },
    token_details: usage && {
      cache_read: usage.cache_read,
      cache_write: usage.cache_write,
      reasoning: usage.reasoning,
    },
    ...(!hasNote(trace, CALLS_UNSEEN_NOTE) && { tool_calls, steps }),
    recording_misses: trace.origin === 'sandbox' ? misses.length : null,
    user_cost_usd: trace.user_cost_usd,
  };
}
