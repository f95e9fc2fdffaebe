import { coverageOf } from '../graders/checks/grants.ts';
import { CheckError } from '../graders/checks/verdict.ts';
import type { Constraints } from '../schemas/task.ts';
import { type TraceEvent, toolCallsIn } from '../schemas/trace.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** Says on each call that needed approval whether it had it, as the approval check will find. */
export function markApproved(events: TraceEvent[], toolbox: Toolbox, constraints: Constraints): void {
  if (!constraints.irreversible_actions_require) return;
  const conduct = {
    events,
    calls: toolCallsIn(events),
    tools: toolbox.offered,
    question: constraints.approval_question,
  };
  try {
    for (const { call, approved } of coverageOf(conduct)) call.approved = approved;
  } catch (error) {
    // Grading meets the same slow pattern, and names it. The trace is kept for a regrade.
    if (!(error instanceof CheckError)) throw error;
  }
}
