import { defineCheck } from '../grader.ts';
import { stateDifferences } from './match.ts';
import { breach, undecided } from './verdict.ts';

const MAX_DIFFERENCES = 5;

export const survival = defineCheck({ name: 'outcome', kind: 'goal' }, ({ trace }) => {
  if (trace.stop_reason === 'crashed') return breach(trace.stop_message ?? 'The agent crashed');
  if (trace.stop_reason === 'out_of_memory') return breach(trace.stop_message ?? 'The agent ran out of memory');
  return undefined;
});

export const finalState = defineCheck({ name: 'outcome', kind: 'goal' }, ({ task, trace }) => {
  if (!task.expect.final_state) return undefined;
  if (!trace.final_state) return undecided("The tools' final state was not recorded. Run the task again.");
  const differences = stateDifferences(task.expect.final_state, trace.final_state);
  if (differences.length === 0) return true;
  const more = differences.length > MAX_DIFFERENCES ? `; and ${differences.length - MAX_DIFFERENCES} more` : '';
  return breach(`The final state differs. ${differences.slice(0, MAX_DIFFERENCES).join('; ')}${more}`);
});
