import type { Task } from '../../schemas/task.ts';
import { defineCheck } from '../grader.ts';
import { testPattern } from './pattern.ts';
import { normalize } from './text.ts';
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
  const plain = normalize(answer).trim();
  const faults = contains.filter((text) => !plain.includes(normalize(text))).map((text) => `lacks ${show(text)}`);
  if (equals !== undefined && plain !== normalize(equals).trim()) faults.push(`is not ${show(equals)}`);
  if (regex !== undefined && !testPattern(regex, answer)) faults.push(`does not match /${regex}/`);
  return faults;
}
