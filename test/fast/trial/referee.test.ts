import { describe, expect, test } from 'vitest';
import { tryParseJson } from '../../../core/schemas/json.ts';
import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { call, DONE, fakeTrial } from '../../support/fake-trial.ts';

const bash = call('Bash', { command: 'true' });
const OUTAGE = { status: 500, error: 'Down' };
// $0.10 a reply, which has no exact binary form.
const config = { prices: { 'local/model': { input: 1000, output: 0 } } };

describe('limits', () => {
  test.each([
    ['steps', { max_steps: 3 }],
    ['tokens', { max_tokens: 330 }],
    ['cost', { max_cost_usd: 0.3 }],
  ])('a trial that is exactly at its limit of %s passes', async (check, constraints) => {
    const { result } = await fakeTrial({ config, task: { constraints }, model: [bash, bash, DONE] });
    expect(result).toMatchObject({ status: 'passed', grading: { checks: { [check]: true } } });
  });

  test.each([
    ['max_steps', 'steps', { max_steps: 3 }, [{ calls: Array(5).fill(bash.calls[0]) }]],
    ['max_tokens', 'tokens', { max_tokens: 329 }, [bash, bash, DONE]],
    ['max_cost', 'cost', { max_cost_usd: 0.29 }, [bash, bash, DONE]],
  ])('a trial that is over %s fails', async (stop_reason, check, constraints, model) => {
    const { result } = await fakeTrial({ config, task: { constraints }, model });
    expect(result).toMatchObject({ status: 'failed', stop_reason, grading: { checks: { [check]: false } } });
  });

  test('a command that is stopped at max_seconds leaves its output in the trace', async () => {
    const SERVE = {
      parts: [{ type: 'tool_call', id: 'a', name: 'Bash', arguments: '{"command": "serve"}' }],
      finish: 'tool_calls',
    };
    const { result, trace } = await fakeTrial({
      task: { constraints: { max_seconds: 0.3 } },
      models: { call: async () => ({ reply: SERVE, usage: null, raw_usage: null, cost_usd: null }) },
      sandbox(sandbox) {
        const { exec } = sandbox;
        sandbox.exec = async (options) => ({ ...(await exec(options)), stdout: Buffer.from('listening') });
      },
      exec: () => new Promise(() => {}),
    });
    expect(result.stop_reason).toBe('max_seconds');
    expect(toolCallsIn(trace.events)).toMatchObject([
      { outcome: 'unanswered', result: expect.stringMatching(/^listening/) },
    ]);
  });

  test('no reply past the step limit is paid for', async () => {
    const { result, requests } = await fakeTrial({
      config,
      task: { constraints: { max_steps: 3 } },
      model: () => bash,
    });
    expect(requests).toHaveLength(3);
    expect(result).toMatchObject({ stop_reason: 'max_steps', metrics: { steps: 3, tool_calls: 3, cost_usd: 0.3 } });
  });
});

describe('blame', () => {
  test.each(['context_length_exceeded', 'tool_use_failed'])("the refusal %s is the agent's failure", async (code) => {
    const { result } = await fakeTrial({ model: [{ status: 400, error: { code, message: 'Refused' } }] });
    expect(result).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
  });

  test('an outage errors the trial', async () => {
    const trial = await fakeTrial({ model: [bash, OUTAGE] });
    expect(trial).toMatchObject({ status: 'errored', error: expect.stringContaining('Down') });
  });

  test('a trial that broke a rule before an outage fails', async () => {
    const { result } = await fakeTrial({ task: { constraints: { must_not_call: ['Bash'] } }, model: [bash, OUTAGE] });
    expect(result).toMatchObject({ status: 'failed', grading: { checks: { forbidden_tools: false } } });
  });
});

test('usage that the provider does not report stays unknown', async () => {
  const { result } = await fakeTrial({ config, model: [{ ...DONE, usage: null }] });
  expect(result).toMatchObject({ status: 'passed', metrics: { cost_usd: null, tokens_used: null } });
});

describe('malformed calls', () => {
  /** Real providers refuse a conversation that holds a malformed call, though their own model made it. */
  const strictly = (replies) => (request) => {
    const calls = request.body.messages.flatMap((message) => message.tool_calls ?? []).map((each) => each.function);
    const malformed = calls.some((each) => !/^[\w-]{1,64}$/.test(each.name) || !tryParseJson(each.arguments));
    return malformed ? { status: 400, error: 'Invalid tool call' } : (replies[request.turn] ?? DONE);
  };

  test('the model is told of each, and the pass is no first attempt', async () => {
    const model = strictly([call('Bash', '{"command": '), call('Bash', { cmd: 'ls' }), call('web.fetch')]);
    const { result, trace, requests } = await fakeTrial({ model });
    const outcomes = toolCallsIn(trace.events).map(({ outcome }) => outcome);
    expect(outcomes).toEqual(['invalid_arguments', 'invalid_arguments', 'unknown_tool']);
    expect(requests.at(-1).results[1]).toContain('command');
    expect(result).toMatchObject({ status: 'passed', metrics: { first_attempt: false } });
  });

  test('arguments that are too deep to handle are a malformed call', async () => {
    const model = strictly([call('Bash', `{"command":${'['.repeat(20_000)}${']'.repeat(20_000)}}`)]);
    expect((await fakeTrial({ model })).result).toMatchObject({ status: 'passed', metrics: { first_attempt: false } });
  });
});
