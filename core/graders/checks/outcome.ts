import type { StopReason } from '../../schemas/errors.ts';
import { defineCheck } from '../grader.ts';
import { stateDifferences } from './match.ts';
import { breach, undecided } from './verdict.ts';

const MAX_DIFFERENCES = 5;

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
  if (!trace.final_state) return undecided("The tools' final state was not recorded. Run the task again.");
  const differences = stateDifferences(task.expect.final_state, trace.final_state);
  if (differences.length === 0) return true;
  const more = differences.length > MAX_DIFFERENCES ? `; and ${differences.length - MAX_DIFFERENCES} more` : '';
  return breach(`The final state differs. ${differences.slice(0, MAX_DIFFERENCES).join('; ')}${more}`);
});
