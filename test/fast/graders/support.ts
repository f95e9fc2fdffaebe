import { runGraders } from '../../../core/graders/run-graders.ts';

export const toolCall = (tool, args = {}, more = {}) => ({
  type: 'tool_call',
  step: 1,
  tool,
  arguments: args,
  outcome: 'ok',
  applied: true,
  fault: null,
  effect: null,
  ...more,
});

export const reply = (text) => ({ type: 'model_call', step: 1, reply: { parts: [{ type: 'text', text }] } });

/** Grades a trial that finished in a sandbox, with whatever parts of the task and the trace are given. */
export function grade(task, trace, { tools = [], graders, ...more } = {}) {
  const finished = {
    origin: 'sandbox',
    events: [],
    answer: 'Done',
    stop_reason: 'finished',
    final_state: {},
    time_seconds: 1,
  };
  return runGraders(
    { task: { constraints: {}, expect: {}, ...task }, trace: { ...finished, ...trace }, tools, ...more },
    graders,
  );
}
