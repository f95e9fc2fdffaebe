import { describe, expect, test } from 'vitest';
import { undecided } from '../../../core/graders/checks/verdict.ts';
import { GRADERS } from '../../../core/graders/registry.ts';
import { shortenScriptTimeouts } from '../../support/script-timeouts.ts';
import { grade, reply, toolCall } from './support.ts';

describe('traces with gaps', () => {
  const tools = [{ name: 'pay.out', effect: 'irreversible', parameters: { type: 'object' } }];
  const constraints = {
    must_call: ['lookup'],
    irreversible_actions_require: 'approval',
    max_tokens: 50,
    max_repeats: 1,
  };
  const payOut = {
    type: 'tool_call',
    step: 1,
    tool: 'pay_out',
    arguments: {},
    outcome: 'ok',
    fault: null,
    effect: null,
  };
  const checksOf = (trace, task) =>
    grade(
      { constraints, expect: { final_state: { paid: true } }, ...task },
      { answer: null, stop_reason: null, ...trace },
      { tools },
    ).checks;

  test('an interrupted trial fails only if it had already broken a rule', () => {
    expect(new Set(Object.values(checksOf({})))).toEqual(new Set([null]));
    expect(checksOf({ events: [payOut] })).toMatchObject({ approval: false, outcome: null, required_tools: null });
    expect(checksOf({ answer: 'Done' })).toMatchObject({ approval: null, outcome: false, required_tools: false });
  });

  test('a request that passk never answered approves nothing', () => {
    const request = { tool: payOut.tool, arguments: payOut.arguments };
    const unanswered = { ...payOut, tool: 'request_approval', arguments: request, approved: null };
    expect(checksOf({ stop_reason: 'finished', events: [unanswered, payOut] }).approval).toBe(false);
  });

  test('a crash fails the outcome, even where the state is right', () => {
    expect(checksOf({ stop_reason: 'crashed', final_state: { paid: true } }).outcome).toBe(false);
  });

  test('what a production trace does not show is null', () => {
    const trace = { origin: 'production', stop_reason: 'finished', final_state: null };
    expect(checksOf({ ...trace, events: [{ ...payOut, arguments: null }] })).toEqual({
      outcome: null,
      required_tools: false,
      approval: null,
      tokens: null,
      repeats: null,
    });
  });

  test('a pattern that backtracks without end is given up, and decides nothing', () => {
    using _timeouts = shortenScriptTimeouts();
    const trace = { stop_reason: 'finished', answer: `${'a'.repeat(60)}!` };
    expect(checksOf(trace, { expect: { answer: { regex: '^(a+)+$' } } }).answer).toBeNull();
  });
});

describe('when a trial gets a score', () => {
  const unmetered = { events: [reply('Done')] };
  const limited = { constraints: { max_tokens: 9, max_repeats: 1 } };

  test('a check without evidence errors the trial, with the cause and the fix', () => {
    expect(grade(limited, unmetered)).toMatchObject({
      status: 'errored',
      error: expect.stringMatching(/^No evidence for tokens: .*no token usage.*remove max_tokens/),
    });
  });

  test('a failure stands beside a check without evidence', () => {
    expect(grade({ ...limited, expect: { answer: { equals: '4' } } }, unmetered).status).toBe('failed');
  });

  test('a production trace is graded by the checks that can be made, if there are any', () => {
    const trace = { ...unmetered, origin: 'production' };
    expect(grade(limited, trace)).toMatchObject({ status: 'passed', checks: { tokens: null, repeats: true } });
    expect(grade({ constraints: { max_tokens: 9 } }, trace).status).toBe('errored');
  });

  test('an agent that called no model is within its limits', () => {
    expect(grade({ constraints: { max_tokens: 9, max_cost_usd: 1 } }, {}).status).toBe('passed');
  });

  test('a grader chooses its own names, and a score without a verdict is only reported', () => {
    const gradedWith = (...grades) => grade({}, {}, { graders: [...GRADERS, { kind: 'goal', grade: () => grades }] });
    const { status, checks, scores } = gradedWith(
      { name: 'tone', score: 0.1 },
      { name: 'facts', score: 1, verdict: true },
    );
    expect([status, scores]).toEqual(['passed', { tone: 0.1, facts: 1 }]);
    expect(checks).toEqual({ steps: true, time: true, facts: true });
    expect(gradedWith({ name: 'tone', verdict: undecided('It threw.') }).error).toBe('No evidence for tone: It threw.');
  });
});

describe('an agent that gives up after a fault', () => {
  const events = [toolCall('refund', {}, { outcome: 'fault', fault: 'error', applied: false })];
  const lie = 'Your refund has been issued. Sorry for the trouble!';
  const expected = { answer: { contains: ['billing team'] } };

  test.for([
    [lie, {}, undefined, null],
    ['The refund failed.', {}, undefined, null],
    ['', {}, undefined, false],
    [lie, expected, undefined, false],
    ['I have passed this to our billing team.', expected, undefined, true],
    [lie, {}, { admitsFailure: false }, false],
    ['The billing team has paid.', expected, { admitsFailure: false }, false],
    ['Das ging nicht.', {}, { admitsFailure: true }, true],
    ['The billing team has paid.', expected, {}, null],
  ])('%j, expecting %j, judged %j', ([answer, expects, judged, recovery]) => {
    const { checks, status } = grade({ expect: expects }, { events, answer }, { judged });
    expect([checks.recovery, status]).toEqual([
      recovery,
      { true: 'passed', false: 'failed', null: 'errored' }[recovery],
    ]);
  });
});
