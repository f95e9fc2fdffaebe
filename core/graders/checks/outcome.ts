import type { StopReason } from '../../schemas/errors.ts';
import { hasNote, NOTES } from '../../schemas/notes.ts';
import type { Task } from '../../schemas/task.ts';
import { defineCheck } from '../grader.ts';
import { stateDifferences } from './match.ts';
import { otherChanges } from './other-changes.ts';
import { breach, undecided, type Verdict } from './verdict.ts';

const MAX_DIFFERENCES = 5;
const STATE_UNSEEN = undecided("The tools' final state was not recorded. Run the task again.");
const TOOLS_UNUSED = undecided(NOTES.tools_unused);

const FAILED_ENDINGS: Partial<Record<StopReason, string>> = {
  crashed: 'The agent crashed',
  out_of_memory: 'The agent ran out of memory',
  max_output_tokens: "The model's reply was cut off",
};

export const survival = defineCheck({ name: 'outcome', kind: 'goal' }, ({ trace }) => {
  const ending = trace.stop_reason && FAILED_ENDINGS[trace.stop_reason];
  return ending ? breach(trace.stop_message ?? ending) : undefined;
});

export const finalState = defineCheck({ name: 'outcome', kind: 'goal', readsState: true }, ({ task, trace }) => {
  const { final_state: expected } = task.expect;
  if (!expected) return undefined;
  const parts = Object.entries(expected);
  const reached = hasNote(trace, 'tools_unused') ? parts.filter(([key]) => needsNoTools(key, task)) : parts;
  if (!trace.final_state) return STATE_UNSEEN;
  const differences = stateDifferences(Object.fromEntries(reached), trace.final_state);
  return differences.length === 0 && reached.length < parts.length
    ? TOOLS_UNUSED
    : unlessAny('The final state differs.', differences);
});

export const noOtherChanges = defineCheck({ name: 'outcome', kind: 'rule' }, ({ task, trace, fixtures }) => {
  const hasServiceState = task.services?.some(({ state }) => state);
  // Recorded tools change no state, so with those alone the check could not fail.
  if (!task.expect.no_other_changes || (task.recording && !hasServiceState)) return undefined;
  if (!trace.final_state || !fixtures || (hasServiceState && !trace.initial_service_state)) return STATE_UNSEEN;
  const before = { ...fixtures, ...trace.initial_service_state };
  const changes = otherChanges(before, trace.final_state, task.expect.final_state ?? {});
  return changes.length === 0 && hasNote(trace, 'tools_unused')
    ? TOOLS_UNUSED
    : unlessAny('The state changed where the task expects no change.', changes);
});

/** An agent reaches a service such as a database by itself, unless an MCP server may stand in front of it. */
export function needsNoTools(key: string, { services = [] }: Task): boolean {
  return services.some(({ name, state }) => name === key && state) && !services.some(({ mcp }) => mcp);
}

function unlessAny(lead: string, differences: readonly string[]): Verdict {
  if (differences.length === 0) return true;
  const more = differences.length > MAX_DIFFERENCES ? `; and ${differences.length - MAX_DIFFERENCES} more` : '';
  return breach(`${lead} ${differences.slice(0, MAX_DIFFERENCES).join('; ')}${more}`);
}
