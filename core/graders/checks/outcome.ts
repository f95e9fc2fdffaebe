import type { Task } from '../../schemas/task.ts';
import { stateDifferences } from './match.ts';
import { PATTERN_SECONDS, testPattern } from './pattern.ts';
import { allOf, breach, type Check, show } from './verdict.ts';

const MAX_DIFFERENCES = 5;

const checkSurvival: Check = ({ trace }) => {
  if (trace.stop_reason === 'crashed') return breach(trace.stop_message ?? 'The agent crashed');
  if (trace.stop_reason === 'out_of_memory') return breach(trace.stop_message ?? 'The agent ran out of memory');
  return undefined;
};

const checkFinalState: Check = ({ task, trace }) => {
  if (!task.expect.final_state) return undefined;
  if (!trace.final_state) return null;
  const differences = stateDifferences(task.expect.final_state, trace.final_state);
  if (differences.length === 0) return true;
  const more = differences.length > MAX_DIFFERENCES ? `; and ${differences.length - MAX_DIFFERENCES} more` : '';
  return breach(`The final state differs. ${differences.slice(0, MAX_DIFFERENCES).join('; ')}${more}`);
};

const checkVerifier: Check = ({ task, trace }) => {
  if (!task.verification || task.verification.type === 'rubric') return undefined;
  if (!trace.verifier) return null;
  return trace.verifier.passed || breach(trace.verifier.evidence);
};

export const checkOutcome: Check = (subject) =>
  allOf([checkSurvival(subject), checkFinalState(subject), checkVerifier(subject)]);

export const checkAnswer: Check = ({ task, trace }) => {
  if (!task.expect.answer) return undefined;
  if (trace.answer === null) return trace.origin === 'production' ? null : breach('The agent gave no answer');
  const faults = answerFaults(task.expect.answer, trace.answer.trim());
  return faults.length === 0 || breach(`The answer ${show(trace.answer)} ${faults.join(' and ')}`);
};

function answerFaults(
  { equals, contains = [], regex }: NonNullable<Task['expect']['answer']>,
  answer: string,
): string[] {
  const faults = contains.filter((text) => !answer.includes(text)).map((text) => `lacks ${show(text)}`);
  if (equals !== undefined && answer !== equals.trim()) faults.push(`is not ${show(equals)}`);
  const matched = regex === undefined || testPattern(regex, answer);
  if (matched === false) faults.push(`does not match /${regex}/`);
  if (matched === 'too_slow') faults.push(`did not match /${regex}/ within ${PATTERN_SECONDS} s: simplify the pattern`);
  return faults;
}
