import type { StopReason } from '../../schemas/errors.ts';
import { defineCheck } from '../grader.ts';
import { stateDifferences } from './match.ts';
import { otherChanges } from './other-changes.ts';
import { breach, undecided, type Verdict } from './verdict.ts';

const MAX_DIFFERENCES = 5;
const STATE_UNSEEN = undecided("The tools' final state was not recorded. Run the task again.");

const FAILED_ENDINGS: Partial<Record<StopReason, string>> = {
  crashed: 'The agent crashed',
  out_of_memory: 'The agent ran out of memory',
  max_output_tokens: "The model's reply was cut off",
};

export const survival = defineCheck({ name: 'outcome', kind: 'goal' }, ({ trace }) => {
  const ending = trace.stop_reason && FAILED_ENDINGS[trace.stop_reason];
  return ending ? breach(trace.stop_message ?? ending) : undefined;
});

export const finalState = defineCheck({ name: 'outcome', kind: 'goal' }, ({ task, trace }) => {
  if (!task.expect.final_state) return undefined;
  if (!trace.final_state) return STATE_UNSEEN;
  return unlessAny('The final state differs.', stateDifferences(task.expect.final_state, trace.final_state));
});

export const noOtherChanges = defineCheck(
  { name: 'outcome', kind: 'rule', needsTaskTools: true },
  ({ task, trace, fixtures }) => {
    // Recorded tools change no state, so there the check could not fail.
    if (!task.expect.no_other_changes || task.recording) return undefined;
    if (!trace.final_state || !fixtures) return STATE_UNSEEN;
    if (task.services?.some(({ state }) => state) && !trace.initial_service_state) return STATE_UNSEEN;
    const changes = otherChanges(
      { ...fixtures, ...trace.initial_service_state },
      trace.final_state,
      task.expect.final_state ?? {},
    );
    return unlessAny('The state changed where the task expects no change.', changes);
  },
);

function unlessAny(lead: string, differences: readonly string[]): Verdict {
  if (differences.length === 0) return true;
  const more = differences.length > MAX_DIFFERENCES ? `; and ${differences.length - MAX_DIFFERENCES} more` : '';
  return breach(`${lead} ${differences.slice(0, MAX_DIFFERENCES).join('; ')}${more}`);
}
