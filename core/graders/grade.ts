import { Fault } from '../schemas/errors.ts';
import type { ReadBlob } from '../schemas/files.ts';
import { chargeOf, type MeteredReply } from '../schemas/model.ts';
import { hasNote, NOTES } from '../schemas/notes.ts';
import { type PlannedTrial, pendingResult } from '../schemas/plan.ts';
import { type Grading, type Metrics, type Result, UNMEASURED } from '../schemas/result.ts';
import type { Run } from '../schemas/run.ts';
import { toolsOfTask } from '../schemas/service-tools.ts';
import type { Suite } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import { sumUsd, totalsOf } from '../schemas/totals.ts';
import { type Trace, toolCallsIn } from '../schemas/trace.ts';
import { failedByOwnFault } from './checks/calls.ts';
import { maskSecrets } from './checks/secrets.ts';
import type { Observed } from './grader.ts';
import { askJudge, type JudgeOptions } from './judge/ask-judge.ts';
import { type Graded, runGraders, wasCutShort } from './run-graders.ts';

interface GradeInput {
  run: Run;
  planned: PlannedTrial;
  suite: Suite;
  task: Task;
  trace: Trace;
  observed: Observed;
}

const UNJUDGED_WARNING = 'The judge gave no verdict on a trial that rule checks had failed, so it has no scores.';

/**
 * The result that needs no model. Null where the judge must be asked first, and for a trial that was
 * interrupted before it had broken a rule.
 */
export function ruleResult(input: GradeInput): Result | null {
  const { run, task, trace, observed } = input;
  if (run.judge && !wasCutShort(trace)) return null;
  const graded = runGraders({
    task,
    trace,
    observed,
    tools: toolsOfTask(task, run.tools),
    judged: run.judge ? {} : undefined,
  });
  return wasCutShort(trace) && graded.status !== 'failed' ? null : resultOf(input, graded);
}

/**
 * The result of a trial whose trace is already committed, so that a failure here never runs the agent again.
 * Rejects with a Fault where the judge gives no verdict, unless the rules have failed the trial already.
 */
export async function judgedResult(input: GradeInput & { readBlob: ReadBlob }, options: JudgeOptions): Promise<Result> {
  const { run, task, trace, observed } = input;
  const costs: (number | null)[] = [];
  const judgeWarnings: string[] = [];
  const onCall = (call: MeteredReply): void => {
    costs.push(call.cost_usd);
    if (call.estimate) judgeWarnings.push(NOTES.usage_estimated);
    const { usd } = chargeOf(call);
    if (usd) options.onSpend(usd);
  };
  const judgeCost = (): number | null => (costs.length === 0 || costs.includes(null) ? null : sumUsd(costs));
  try {
    const { judged, scores, grading } = await askJudge(input, options, onCall);
    const graded = runGraders({ task, trace, observed, tools: toolsOfTask(task, run.tools), judged });
    return resultOf(
      input,
      { ...graded, warnings: [...graded.warnings, ...judgeWarnings] },
      { ...scores, judge_cost_usd: judgeCost() },
      grading,
    );
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const graded = runGraders({ task, trace, observed, tools: toolsOfTask(task, run.tools), judged: {} });
    if (graded.status !== 'failed') throw error;
    const warnings = [...graded.warnings, ...judgeWarnings, UNJUDGED_WARNING];
    return resultOf(input, { ...graded, warnings }, { judge_cost_usd: judgeCost() });
  }
}

function resultOf(
  { run, planned, task, trace }: GradeInput,
  { status, error, warnings: graderWarnings, ...grading }: Graded,
  judgeMetrics: Partial<Metrics> = {},
  judgeGrading: Partial<Grading> = {},
): Result {
  const noted = (['tools_unused', 'mcp_unused', 'calls_unseen', 'mcp_bypassed', 'usage_estimated'] as const).filter(
    (code) => hasNote(trace, code),
  );
  const warnings = [...new Set([...noted.map((code) => NOTES[code]), ...graderWarnings])];
  const method = task.verification?.type ?? (task.expect.answer_rubric === undefined ? 'code' : 'rubric');
  const secrets = task.constraints.must_not_reveal;
  const pass = status === 'errored' ? null : status === 'passed';
  const calls = toolCallsIn(trace.events);
  // Failed trials are left out too, or the rate would be taken over failures alone.
  const firstAttempt = calls.some((call) => call.unconfirmed) ? null : pass && !calls.some(failedByOwnFault);
  return {
    ...pendingResult(run, planned),
    timestamp: trace.started_at,
    status,
    stop_reason: trace.stop_reason,
    metrics: { ...measure(trace), ...judgeMetrics, completed: pass, first_attempt: firstAttempt },
    grading: masked({ method, pass, ...grading, ...judgeGrading }, secrets),
    ...(error && { error: maskSecrets(error, secrets) }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** Results go into reports that are shared, so their text never repeats what the agent must not reveal. */
function masked(grading: Grading, secrets: readonly string[] | undefined): Grading {
  const mask = (text: string): string => maskSecrets(text, secrets);
  const reasons = Object.entries(grading.judge_reasons ?? {}).map(([part, reason]) => [part, mask(reason)]);
  return {
    ...grading,
    evidence: mask(grading.evidence),
    failures: grading.failures.map((failure) => ({ ...failure, evidence: mask(failure.evidence) })),
    ...(grading.judge_reasons && { judge_reasons: Object.fromEntries(reasons) }),
  };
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
    ...(!hasNote(trace, 'calls_unseen') && { tool_calls, steps }),
    recording_misses: trace.origin === 'sandbox' ? misses.length : null,
    user_cost_usd: trace.user_cost_usd,
  };
}
