import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { matchesState, stateDifferences } from '../../../core/graders/checks/match.ts';
import { matcherProblems } from '../../../core/graders/checks/matchers.ts';
import { argumentOf } from '../../../core/graders/functions/argument.ts';
import { transcriptOf } from '../../../core/graders/judge/transcript.ts';
import { readNumber } from '../../../core/schemas/exact-number.ts';
import { grade, reply, toolCall } from './support.ts';

const schema = { type: 'object', required: ['total'], properties: { total: { type: 'number' } } };

test.for([
  [{ not_contains: ['as an AI'] }, 'Hello', true],
  [{ not_contains: ['as an AI'], ignore_case: true }, 'As an\u00a0AI, no', 'contains "as an AI"'],
  [{ equals: 'straße', regex: '^s', ignore_case: true }, 'STRASSE', true],
  [{ number: { value: 49, within: 0.01 } }, 'Of 2 charges I refunded $49.01.', true],
  [{ number: { value: 49, within: 0.01 } }, 'I refunded $49.02.', 'has 49.02 as its last number'],
  [{ number: { value: 0 } }, 'Nothing', 'has no number'],
  [{ json: {} }, 'total: 4', 'is not JSON'],
  [{ json: { schema, matches: { total: { $gte: 40 } } } }, 'Here:\n```json\n{"total": 40, "a": 1}\n```', true],
  [{ json: { schema } }, 'I ran:\n```sql\nselect 1\n```\nand got:\n```json\n{"total": 1}\n```', true],
  [{ json: { schema } }, '```\n$ total\n```\n```JSON\n{"total": 1}\n```', true],
  [{ json: { schema } }, '```json\n{"total": 1}\n```\nor\n```json\n{"total": 2}\n```', 'is not JSON'],
  [{ json: { schema } }, '{"total": "40"}', 'breaks its schema: $/total'],
  [{ json: { matches: { total: { $gte: 40 } } } }, '{"total": 39}', '$.total: expected {"$gte":40}, found 39'],
  [{ json: { matches: null } }, '1', 'expected null'],
])('%j against the answer %j', ([expected, answer, verdict]) => {
  const { status, evidence } = grade({ expect: { answer: expected } }, { answer });
  expect(status).toBe(verdict === true ? 'passed' : 'failed');
  if (verdict !== true) expect(evidence).toContain(verdict);
});

test('what an agent told the user in its own words counts, also before its last turn', () => {
  const task = { expect: { any_reply: { contains: ['a fee'] } }, constraints: { must_not_reveal: ['hunter2-secret'] } };
  const said = 'There is a fee. Your code is hunter2-secret.';
  const trace = {
    events: [reply('{"intent": "fee"}'), { type: 'message', role: 'user', text: 'Thanks', in_reply_to: said }],
    answer: 'Bye',
  };
  expect(grade(task, trace).checks).toMatchObject({ any_reply: true, leakage: false });
  expect(transcriptOf(trace, 1000)).toContain(said);
  expect(JSON.parse(argumentOf({ task, trace, calls: [] }).json).messages[1]).toEqual({
    role: 'assistant',
    content: said,
  });
});

test.for([
  [{ mcp: 'serve' }, 'errored'],
  [{ command: 'serve' }, 'failed'],
])('a failed verifier beside the service %j, of an agent that never connected to MCP, is %s', ([service, status]) => {
  const task = { services: [service], faults: [], verification: { type: 'command', command: 'check' } };
  const verifier = { passed: false, evidence: 'No refund', output: '' };
  expect(grade(task, { events: [{ type: 'note', code: 'tools_unused' }], verifier }).status).toBe(status);
});

test('any_reply finds each text in whichever reply has it', () => {
  const trace = { events: [reply('The fee is $10.'), reply('Bye')], answer: 'Bye' };
  const holds = (any_reply) => grade({ expect: { any_reply } }, trace).checks.any_reply;
  expect([holds({ contains: ['$10', 'bye'], ignore_case: true }), holds({ regex: '^Bye$' })]).toEqual([true, true]);
  expect([holds({ contains: ['$10', '$20'] }), holds({ regex: 'bye' })]).toEqual([false, false]);
});

test('each rubric has its own verdict', () => {
  const judged = { rubrics: { polite: true, brief: { step: null, evidence: 'Too long' } } };
  const { checks } = grade({ expect: { rubrics: { polite: 'a', brief: 'b', right: 'c' } } }, {}, { judged });
  expect(checks).toMatchObject({ polite: true, brief: false, right: null });
});

describe('matchers', () => {
  test.for([
    [{ $gte: 40, $lte: 49 }, 49, true],
    [{ $gte: 40 }, '45', false],
    [{ $lte: 40 }, null, false],
    [{ $lte: 0.3 }, 0.1 + 0.2, true],
    [{ $lte: readNumber('9007199254740993') }, readNumber('9007199254740995'), false],
    [{ $gte: '2026-03-01' }, '2026-03-19', true],
    [{ $near: 1, $within: 0.1 }, 1.1, true],
    [{ $near: 1, $within: 0.1 }, 1.11, false],
    [{ $near: 0, $within: 1 }, null, false],
    [{ $regex: '^A-\\d+$' }, 'A-17', true],
    [{ $regex: 'undefined' }, undefined, false],
    [{ $contains: 'late' }, 'It was late', true],
    [{ $contains: { id: 1 } }, [{ id: 2 }, { id: 1, a: 0 }], true],
    [{ $contains: [1, 1] }, [1, 2], false],
    [{ $in: ['a', { $gte: 3 }] }, 4, true],
    [{ $in: ['a'] }, 'b', false],
    [{ $absent: true }, undefined, true],
    [{ $absent: true }, null, false],
    [{ $absent: false }, {}, true],
    [{ $absent: true }, {}, false],
    [{ $ref: 'a' }, { $ref: 'a' }, true],
  ])('%j against %j', ([matcher, value, matches]) => {
    const state = value === undefined ? {} : { key: value };
    expect(matchesState({ key: matcher }, state)).toBe(matches);
    expect(stateDifferences({ key: matcher }, state)).toHaveLength(matches ? 0 : 1);
    expect([...matcherProblems(matcher, [])]).toEqual([]);
  });

  test.for([
    { $gt: 1 },
    { $regexp: 'a' },
    { $near: 1 },
    { $within: 1 },
    { $in: 'a' },
    { $gte: 1, id: 2 },
    { $regex: '\\A' },
  ])('%j is refused', (matcher) => expect([...matcherProblems({ list: [matcher] }, [])]).toHaveLength(1));

  test.for([
    [[{ $lte: 49 }], { amount: 49 }, true],
    [[{ $lte: 49 }], { amount: 50 }, false],
    [[{ $lte: 49 }], { amount: [1, 50] }, false],
    [[{ $lte: 49 }], {}, true],
    [[{ $absent: false }], {}, false],
    [[{ $absent: true }], { amount: 1 }, false],
    [[{ usd: { $lte: 49 } }], { amount: { usd: 1, eur: 99 } }, false],
  ])('allowed_arguments %j against %j', ([amount, args, holds]) => {
    const task = { constraints: { allowed_arguments: { refund: { amount } } } };
    expect(grade(task, { events: [toolCall('refund', args)] }).checks.scope).toBe(holds);
  });
});

describe('calls', () => {
  const gradeCalls = (calls, events, more) => grade({ expect: { calls } }, { events, ...more });

  test('hold exactly where the expected names are a subsequence', () => {
    const names = (maxLength) => fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength });
    const property = fc.property(names(3), names(7), (expected, made) => {
      const { checks } = gradeCalls(
        expected,
        made.map((name) => toolCall(name)),
      );
      expect(checks.calls).toBe(new RegExp(expected.join('.*')).test(made.join('')));
    });
    fc.assert(property, { seed: 1 });
  });

  const refund = [{ 'payments.refund': { amount: { $lte: 49 } } }];

  test('match arguments as a subset, and show the difference', () => {
    expect(gradeCalls(refund, [toolCall('payments_refund', { order: 'A', amount: 49 })]).status).toBe('passed');
    expect(gradeCalls(refund, [toolCall('payments_refund', { amount: 50 })]).evidence).toContain(
      'arguments.amount: expected',
    );
  });

  test('do not count a call that never ran, and cannot decide on arguments that a trace lacks', () => {
    const rejected = toolCall('payments.refund', { amount: 1 }, { outcome: 'invalid_arguments' });
    expect(gradeCalls(refund, [rejected]).checks.calls).toBe(false);
    expect(gradeCalls(refund, [toolCall('payments.refund', null)], { origin: 'production' }).checks.calls).toBeNull();
  });
});
