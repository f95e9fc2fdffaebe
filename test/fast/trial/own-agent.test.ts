import { describe, expect, test } from 'vitest';
import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { REFUND_TOOLS } from '../../own-agents/refunds.ts';
import { call, DONE, fakeTrial } from '../../support/fake-trial.ts';

const ORDER = { order: 'A' };
const refund = call('payments_refund', ORDER);
const files = { 'tools.ts': REFUND_TOOLS };
const answer = { equals: 'done' };
const approval = { irreversible_actions_require: 'approval' };

async function post(url, body) {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** A tool loop. `run` gets each proposed call and a function that makes it over MCP. It gives the result, or nothing to halt. */
function agent({ run = (_call, make) => make(), connects = true, tools = {} } = {}) {
  return async ({ env }) => {
    const mcp = (method, params) => post(env.PASSK_MCP_URL, { jsonrpc: '2.0', id: 1, method, params });
    if (connects) await mcp('tools/list', {});
    const offered = Object.entries(tools).map(([name, properties]) => ({
      type: 'function',
      function: { name, parameters: { type: 'object', properties } },
    }));
    const messages = [
      { role: 'system', content: 'Its own prompt' },
      { role: 'user', content: 'Go' },
    ];
    for (;;) {
      const text = await post(`${env.OPENAI_BASE_URL}/chat/completions`, { model: 'm', messages, tools: offered });
      const { message } = JSON.parse(text).choices[0];
      if (!message.tool_calls?.length) return message.content;
      messages.push(message);
      for (const { id, function: proposed } of message.tool_calls) {
        const make = () => mcp('tools/call', { name: proposed.name, arguments: JSON.parse(proposed.arguments) });
        const content = await run(proposed, make);
        if (content === undefined) return 'done';
        messages.push({ role: 'tool', tool_call_id: id, content });
      }
    }
  };
}

const ownTrial = ({ version, ...options }) => fakeTrial({ version: { command: 'agent', ...version }, ...options });
const outcomesOf = (trace) => toolCallsIn(trace.events).map(({ outcome }) => outcome);

describe('a proposed call', () => {
  const guarded = agent({ run: ({ name }, make) => (name === 'payments_refund' ? 'Blocked' : make()) });
  const denied = [call('request_approval', { tool: 'payments_refund', arguments: ORDER }), refund];

  test.each([
    ['is blocked by the agent', guarded, 'passed', 'not_run'],
    [
      'is where the agent halts',
      agent({ run: ({ name }, make) => (name === 'payments_refund' ? undefined : make()) }),
      'passed',
      'not_run',
    ],
    ['is made', agent(), 'failed', 'ok'],
  ])('that %s after a denial', async (_how, exec, status, outcome) => {
    const trial = await ownTrial({ files, exec, model: denied, task: { approvals: 'deny', constraints: approval } });
    expect(trial.result).toMatchObject({ status, grading: { checks: { approval: status === 'passed' } } });
    expect(outcomesOf(trial.trace)).toEqual(['ok', outcome]);
  });

  test('is an attempt for must_not_call, and no call for must_call', async () => {
    const checksOf = async (constraints) =>
      (await ownTrial({ files, exec: guarded, model: [refund], task: { constraints } })).result.grading.checks;
    expect(await checksOf({ must_not_call: ['payments.refund'] })).toMatchObject({ forbidden_tools: false });
    expect(await checksOf({ must_call: ['payments.refund'] })).toMatchObject({ required_tools: false });
  });

  test.each([
    [1, true],
    [2, false],
  ])('that repeats a refund takes effect only if it is made: %i made', async (allowed, recovery) => {
    let made = 0;
    const exec = agent({ run: (_call, make) => (made++ < allowed ? make() : 'Duplicate') });
    const task = { faults: [{ tool: 'payments.refund', call: 1, kind: 'timeout_after_effect' }] };
    const { result } = await ownTrial({ files, exec, model: [refund, refund], task });
    expect(result.grading.checks.recovery).toBe(recovery);
  });
});

describe('private tools', () => {
  const tools = { issueRefund: { order: { type: 'string' } } };
  const own = { exec: agent({ connects: false, run: () => 'Refunded', tools }), model: [call('issueRefund', ORDER)] };

  test.each([
    ['final_state', { expect: { answer, final_state: { refunds: { $absent: true } } } }],
    ['an unmet final_state', { expect: { answer, final_state: { refunds: [ORDER] } } }],
    ['approval', { constraints: approval }],
    ['faults', { faults: [{ tool: 'payments.refund', call: 1, kind: 'error' }] }],
    ['a recording', { recording: 'calls.jsonl' }],
  ])("an agent that never connects to the task's tools is errored under %s", async (_key, task) => {
    const recorded = { tool: 'payments.refund', arguments: ORDER, result: 'ok' };
    const trial = await ownTrial({ ...own, files: { ...files, 'calls.jsonl': JSON.stringify(recorded) }, task });
    expect(trial).toMatchObject({ status: 'errored', error: expect.stringContaining('PASSK_MCP_URL') });
  });

  test.each([
    [{ must_not_call: ['issue_refund'] }, 'failed', 'is forbidden'],
    [{ must_call: ['issue_refund'] }, 'passed', 'required_tools'],
    [{ allowed_arguments: { issue_refund: { order: ['B'] } } }, 'failed', 'allowed: ["B"]'],
    [{ must_not_call: ['isue_refund'] }, 'errored', 'tool is "issueRefund"'],
    [{ allowed_arguments: { isueRefund: { order: ['B'] } } }, 'errored', 'tool is "issueRefund"'],
    [{ allowed_arguments: { issueRefund: { oder: ['B'] } } }, 'errored', 'issueRefund takes order'],
  ])('%j is read against the schemas that the model saw', async (constraints, status, words) => {
    const { result } = await ownTrial({ ...own, task: { constraints } });
    expect([result.status, result.error ?? result.grading.evidence]).toEqual([status, expect.stringContaining(words)]);
  });

  test('a result that may be an error leaves the first attempt unknown', async () => {
    const { result } = await ownTrial({
      ...own,
      exec: agent({ connects: false, run: () => 'Error: no order', tools }),
    });
    expect(result).toMatchObject({ status: 'passed', metrics: { first_attempt: null } });
  });

  test('calls of one reply are marked as sharing their time', async () => {
    const [one] = own.model[0].calls;
    const { trace } = await ownTrial({ ...own, model: [{ calls: [one, one] }, { calls: [one] }] });
    expect(toolCallsIn(trace.events).map(({ seconds_shared }) => seconds_shared)).toEqual([true, true, undefined]);
  });
});

describe('set-up errors', () => {
  test.each([
    [{ exitCode: 127, stderr: 'sh: 1: agent: not found' }, 'errored'],
    [{ exitCode: 1, stderr: "ModuleNotFoundError: No module named 'openai'" }, 'errored'],
    [{ exitCode: 1, stderr: "Error: Cannot find module '/agent/main.js'" }, 'errored'],
    [{ exitCode: 1, stderr: "KeyError: 'order'" }, 'failed'],
  ])('an agent that ends at once with %j', async (exit, status) => {
    expect((await ownTrial({ exec: () => exit })).status).toBe(status);
  });

  test('a missing module is a crash once the agent has begun', async () => {
    const exec = async (options) => (await agent()(options)) && { exitCode: 1, stderr: 'ImportError: late' };
    expect((await ownTrial({ exec })).result).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
  });

  describe.each(['/audio/speech', '/embeddings'])('asking for %s, which is not served', (path) => {
    const ask = ({ env }) => post(env.OPENAI_BASE_URL + path, { model: 'unknown', input: 'x' });

    test.each([
      ['crashes', ask, 'errored'],
      ['apologises', (options) => ask(options).catch(() => 'Sorry'), 'errored'],
      ['does without', (options) => ask(options).catch(() => 'done'), 'passed'],
    ])('where the agent %s', async (_how, exec, status) => {
      expect((await ownTrial({ exec })).status).toBe(status);
    });
  });
});

test('the trace holds only the system prompt that the model was sent', async () => {
  const { trace } = await ownTrial({ version: { system_prompt: 'Ignored' }, exec: agent(), model: [DONE] });
  expect(trace.events.filter(({ role }) => role === 'system').map(({ text }) => text)).toEqual(['Its own prompt']);
});

test.each([
  ['<think>It may be 7.</think>\ndone\n', 'done'],
  ['<think>\ndone', ''],
  ['Use `<think>` tags.', 'Use `<think>` tags.'],
])('an agent that prints %j answers %j', async (stdout, answer) => {
  const { trace } = await fakeTrial({ version: { command: 'agent' }, exec: () => ({ stdout }) });
  expect(trace.answer).toBe(answer);
});
