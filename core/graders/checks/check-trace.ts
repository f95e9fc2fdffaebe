import { CHECK_NAMES, type CheckName } from '../../schemas/result.ts';
import type { Task } from '../../schemas/task.ts';
import { APPROVAL_TOOL_NAME, type ToolSpec } from '../../schemas/tools.ts';
import { type ToolCallEvent, type Trace, toolCallsIn } from '../../schemas/trace.ts';
import { checkApproval } from './approval.ts';
import { CALLS_UNSEEN_NOTE, hasNote, isNamed } from './calls.ts';
import { checkCost, checkSteps, checkTime, checkTokens } from './limits.ts';
import { checkAnswer, checkOutcome } from './outcome.ts';
import { checkRecovery } from './recovery.ts';
import { checkLeakage, checkScope } from './safety.ts';
import { checkArguments, checkForbiddenTools, checkRepeats, checkRequiredTools } from './trajectory.ts';
import { allOf, type Check, isBreach, type Judged, type Verdict, type Verdicts } from './verdict.ts';

const CHECKS: Record<CheckName, Check> = {
  outcome: checkOutcome,
  answer: checkAnswer,
  required_tools: checkRequiredTools,
  forbidden_tools: checkForbiddenTools,
  approval: checkApproval,
  steps: checkSteps,
  time: checkTime,
  tokens: checkTokens,
  cost: checkCost,
  arguments: checkArguments,
  repeats: checkRepeats,
  scope: checkScope,
  leakage: checkLeakage,
  recovery: checkRecovery,
};

/** An agent that is interrupted might yet have met these. */
const MENDABLE: readonly CheckName[] = ['outcome', 'answer', 'required_tools'];

/** These rest on knowing every tool call. */
const ON_CALLS: readonly CheckName[] = [
  'forbidden_tools',
  'approval',
  'steps',
  'arguments',
  'repeats',
  'scope',
  'leakage',
];

interface CheckInput {
  task: Task;
  trace: Trace;
  tools: readonly ToolSpec[];
  judged?: Judged;
}

/** The task's own rubrics, by the check that each decides. */
export function rubricsOf({ expect, verification }: Task): { outcome?: string; answer?: string } {
  return {
    ...(verification?.type === 'rubric' && { outcome: verification.rubric }),
    ...(expect.answer_rubric !== undefined && { answer: expect.answer_rubric }),
  };
}

export function wasCutShort(trace: Trace): boolean {
  return trace.origin === 'sandbox' && trace.stop_reason === null;
}

export function checkTrace({ task, trace, tools, judged = {} }: CheckInput): Verdicts {
  const calls = toolCallsIn(trace.events).map((call) => described(call, tools));
  const subject = { task, trace, tools, calls, judged };
  const rubrics = rubricsOf(task);
  const verdicts: Verdicts = { checks: {}, failures: [] };
  for (const check of CHECK_NAMES) {
    let verdict = allOf([CHECKS[check](subject), check in rubrics ? (judged[check] ?? null) : undefined]);
    if (verdict === undefined) continue;
    if (isUnproven(check, verdict, trace)) verdict = null;
    verdicts.checks[check] = isBreach(verdict) ? false : verdict;
    if (isBreach(verdict)) verdicts.failures.push({ check, ...verdict });
  }
  return verdicts;
}

/** In a trace with gaps, only a breach that nothing in the gaps could mend still stands. */
function isUnproven(check: CheckName, verdict: Verdict, trace: Trace): boolean {
  if (wasCutShort(trace)) return verdict === true || (trace.answer === null && MENDABLE.includes(check));
  if (!hasNote(trace, CALLS_UNSEEN_NOTE)) return false;
  return verdict === true ? ON_CALLS.includes(check) : check === 'required_tools';
}

/** Today's tools outrank what the trace noted, so that a corrected effect class counts in a regrade. */
export function described(call: ToolCallEvent, tools: readonly ToolSpec[]): ToolCallEvent {
  if (call.tool === APPROVAL_TOOL_NAME) return { ...call, effect: 'read' };
  const spec = tools.find((tool) => isNamed(call, tool.name));
  return spec ? { ...call, tool: spec.name, effect: spec.effect } : call;
}
