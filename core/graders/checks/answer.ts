import type { AnswerExpectation } from '../../schemas/expect.ts';
import { defineCheck } from '../grader.ts';
import { jsonFaults } from './answer-json.ts';
import { isNear } from './matchers.ts';
import { testPattern } from './pattern.ts';
import { repliesIn } from './replies.ts';
import { comparable, lastNumberIn } from './text.ts';
import { breach, show, undecided } from './verdict.ts';

const ANSWER_UNSEEN = undecided('The trace does not show what the agent said. Record message content.');

export const answer = defineCheck({ name: 'answer', kind: 'goal' }, ({ task, trace }) => {
  const expected = task.expect.answer;
  if (!expected || Object.keys(expected).every((key) => key === 'ignore_case')) return undefined;
  if (trace.answer === null) return trace.origin === 'production' ? ANSWER_UNSEEN : breach('The agent gave no answer');
  const faults = answerFaults(expected, trace.answer.trim());
  return faults.length === 0 || breach(`The answer ${show(trace.answer)} ${faults.join(' and ')}`);
});

/** Text that the agent must say at some point, in any of its replies. */
export const anyReply = defineCheck({ name: 'any_reply', kind: 'goal' }, ({ task, trace }) => {
  const { contains = [], regex, ignore_case } = task.expect.any_reply ?? {};
  if (contains.length === 0 && regex === undefined) return undefined;
  const replies = [...repliesIn(trace)].map(({ text }) => text.trim()).concat(trace.answer?.trim() ?? []);
  const texts = replies.map((reply) => comparable(reply, ignore_case));
  const faults = contains
    .filter((part) => !texts.some((text) => text.includes(comparable(part, ignore_case))))
    .map((part) => `contains ${show(part)}`);
  if (regex !== undefined && !replies.some((reply) => testPattern(regex, reply, ignore_case))) {
    faults.push(`matches /${regex}/`);
  }
  if (faults.length === 0) return true;
  return trace.origin === 'production' && trace.answer === null
    ? ANSWER_UNSEEN
    : breach(`No reply ${faults.join(', and none ')}`);
});

function answerFaults(expected: AnswerExpectation, answer: string): string[] {
  const { equals, contains = [], not_contains = [], regex, ignore_case, number, json } = expected;
  const text = comparable(answer, ignore_case).trim();
  const has = (part: string): boolean => text.includes(comparable(part, ignore_case));
  const faults = [
    ...contains.filter((part) => !has(part)).map((part) => `lacks ${show(part)}`),
    ...not_contains.filter(has).map((part) => `contains ${show(part)}`),
  ];
  if (equals !== undefined && text !== comparable(equals, ignore_case).trim()) faults.push(`is not ${show(equals)}`);
  if (regex !== undefined && !testPattern(regex, answer, ignore_case)) faults.push(`does not match /${regex}/`);
  if (number) {
    const { value, within = 0 } = number;
    const found = lastNumberIn(answer);
    if (found === undefined) faults.push('has no number');
    else if (!isNear(found, value, within)) {
      faults.push(`has ${found} as its last number, not ${value}${within ? ` ± ${within}` : ''}`);
    }
  }
  return json ? [...faults, ...jsonFaults(json, answer)] : faults;
}
