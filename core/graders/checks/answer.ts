import type { Task } from '../../schemas/task.ts';
import { defineCheck } from '../grader.ts';
import { PATTERN_SECONDS, testPattern } from './pattern.ts';
import { breach, show, undecided } from './verdict.ts';

export const answer = defineCheck({ name: 'answer', kind: 'goal' }, ({ task, trace }) => {
  if (!task.expect.answer) return undefined;
  if (trace.answer === null) {
    return trace.origin === 'production'
      ? undecided('The trace does not show the answer. Record message content.')
      : breach('The agent gave no answer');
  }
  const faults = answerFaults(task.expect.answer, trace.answer.trim());
  return faults.length === 0 || breach(`The answer ${show(trace.answer)} ${faults.join(' and ')}`);
});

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
