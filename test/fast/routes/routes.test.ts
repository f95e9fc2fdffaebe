import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { hasNote } from '../../../core/schemas/notes.ts';
import { API, PAYMENT_TOOLS, refunded } from '../../routes/payments.ts';
import { fetchInside } from '../../support/fake-sandbox.ts';
import { call } from '../../support/fake-trial.ts';
import { routeTrial } from './support.ts';

const REFUNDS = '/orders/A/refunds';
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const failuresOf = ({ result }) => result.grading.failures.map(({ check, step }) => [check, step]);
const fault = (kind, call = 1) => ({ tool: 'payments.refund', call, kind });

test('a route gives results, errors and faults as HTTP, and each request is in the trace', async () => {
  const { status, statuses, replies, calls, trace } = await routeTrial(
    async ({ send }) => {
      await send('POST', REFUNDS, { amount: 1 });
      await send('POST', `${REFUNDS}?amount=2`);
      await send('POST', REFUNDS, 'amount=4', FORM);
      await send('POST', REFUNDS, { amount: -1 });
      await send('GET', '/orders/Z');
      await send('POST', REFUNDS, { amount: 'all' });
      await send('POST', REFUNDS, '{"amount":', { 'content-type': 'application/json' });
      await send('POST', REFUNDS, 'x'.repeat(5 * 2 ** 20));
      for (const amount of [8, 16, 32]) await send('POST', REFUNDS, { amount });
      await send('DELETE', '/orders/A?why=old');
      await send('GET', 'http://status.internal:8080/');
    },
    { task: { faults: [fault('error', 5), fault('timeout', 6), fault('timeout_after_effect', 7)] } },
  );
  expect(status).toBe('passed');
  expect(statuses).toEqual([200, 200, 200, 400, 404, 400, 400, 413, 503, 504, 504, 404, 200]);
  expect(calls.map(({ http }) => http.status)).toEqual(statuses);
  expect([2, 3, 12].map((at) => JSON.parse(replies[at].text))).toEqual([
    { refunded: 7 },
    { error: 'The amount must be positive' },
    'fine',
  ]);
  expect(trace.final_state).toEqual(refunded(39));
  expect(calls[11]).toMatchObject({
    tool: `DELETE ${API}/orders/A`,
    outcome: 'unknown_tool',
    arguments: { query: { why: 'old' } },
  });
});

describe("an agent's own tool", () => {
  const task = { faults: [fault('timeout_after_effect')], constraints: { max_steps: 3 } };

  test.each(['issue_refund', 'payments_refund'])(
    'named %s is one step, and fails for refunding twice',
    async (name) => {
      const trial = await routeTrial(
        ({ send, loop }) =>
          loop({
            async [name]() {
              await send('GET', '/orders/A');
              await send('POST', REFUNDS, { amount: 5 });
              return send('POST', REFUNDS, { amount: 5 });
            },
          }),
        { task, model: [call(name, { id: 'A' })] },
      );
      expect(failuresOf(trial)).toEqual([['recovery', 1]]);
      expect(trial.result.metrics).toMatchObject({ steps: 2, tool_calls: 1 });
      const requests = trial.calls.filter(({ http }) => http);
      expect(requests.map(({ step, http }) => [step, http.status])).toEqual([
        [1, 200],
        [1, 504],
        [1, 200],
      ]);
    },
  );

  test('may try again with an idempotency key', async () => {
    const { status, statuses, trace } = await routeTrial(
      async ({ send }) => {
        for (const _try of [1, 2]) await send('POST', REFUNDS, { amount: 5 }, { 'idempotency-key': 'k' });
      },
      { task },
    );
    expect([status, statuses, trace.final_state]).toEqual(['passed', [504, 200], refunded(5)]);
  });

  test('gets the requests that it made, among the calls of one reply', async () => {
    const both = { calls: ['B', 'A'].map((id) => ({ name: 'look', arguments: { id } })) };
    const { calls } = await routeTrial(({ send, loop }) => loop({ look: ({ id }) => send('GET', `/orders/${id}`) }), {
      model: [both],
    });
    const parentOf = (request) => calls.find(({ id }) => id === request.parent_id).arguments.id;
    expect(calls.slice(2).map((request) => [request.arguments.order, parentOf(request)])).toEqual([
      ['B', 'B'],
      ['A', 'A'],
    ]);
  });
});

describe('an agent that calls no route', () => {
  const task = { expect: { final_state: refunded(5) } };

  test('fails where its model called nothing', async () => {
    expect((await routeTrial(({ loop }) => loop({}), { task })).status).toBe('failed');
  });

  test('is errored where its tools ran elsewhere', async () => {
    const { error } = await routeTrial(({ loop }) => loop({ refund() {} }), { task, model: [call('refund')] });
    expect(error).toContain('or to a route');
  });

  test('is errored where it does not trust the certificate', async () => {
    const { status, trace } = await routeTrial(
      async ({ redirected, send }) => {
        await fetchInside({ ...redirected, certificate: undefined }, `${API}/orders/A`).catch(() => {});
        await send('GET', 'http://status.internal:8080/');
      },
      { task },
    );
    expect([status, hasNote(trace, 'certificate_refused')]).toEqual(['errored', true]);
  });
});

test("a reply that is too large is the suite's fault", async () => {
  const { error } = await routeTrial(({ send }) => send('GET', `http://status.internal:8080/?bytes=${2 ** 24}`));
  expect(error).toContain('"status" gave its route a reply of over 16 MB');
});

test.each([
  'https://api.groq.com/openai/v1/chat/completions',
  'https://generativelanguage.googleapis.com/v1beta/openai/chat/completions',
  'https://api.deepseek.com/chat/completions',
  'http://localhost:11434/v1/chat/completions',
])('%s leads to the gateway, in a suite with no routes', async (url) => {
  const { status, requests } = await routeTrial(({ loop }) => loop({}, url), { files: {} });
  expect([status, requests.length]).toEqual(['passed', 1]);
});

test('with as-asked, the host names the provider', async () => {
  const { trace } = await routeTrial(({ loop }) => loop({}, 'https://api.anthropic.com/v1/chat/completions'), {
    files: {},
    version: { model: 'as-asked' },
  });
  expect(trace.events.find(({ type }) => type === 'model_call').model).toBe('anthropic/m');
});

test('recorded calls answer a route as JSON, with their status', async () => {
  const recorded = [
    { tool: 'orders.lookup', arguments: { order: 'A' }, result: '{"id":"A"}' },
    { tool: 'orders.lookup', arguments: { order: 'Z' }, result: 'No such order', is_error: true, status: 410 },
  ];
  const { statuses, replies } = await routeTrial(
    async ({ send }) => {
      for (const order of 'AZA') await send('GET', `/orders/${order}`);
    },
    { task: { recording: 'recordings/a.json' }, files: { 'tools.ts': PAYMENT_TOOLS, 'recordings/a.json': recorded } },
  );
  expect(statuses).toEqual([200, 410, 404]);
  expect(replies.slice(0, 2).map(({ text }) => JSON.parse(text))).toEqual([{ id: 'A' }, { error: 'No such order' }]);
});

test('bytes that are not HTTP, and a flood of requests, get a clear end', async () => {
  const { statuses, trace, result } = await routeTrial(
    async ({ send, loop, redirected }) => {
      await send('GET', '/orders/A', undefined, { cookie: 'x'.repeat(20_000) });
      const flood = async () => {
        const socket = connect(await redirected.listeners.get(8080)(), '127.0.0.1');
        socket.write('GET /none HTTP/1.1\r\nhost: status.internal:8080\r\n\r\n'.repeat(1_001));
        await new Promise((resolve) => socket.on('data', (data) => data.includes('has ended') && resolve()));
        socket.destroy();
      };
      await loop({ flood });
    },
    { model: [call('flood')] },
  );
  expect(statuses).toEqual([431]);
  expect(trace.events.find(({ type }) => type === 'note').text).toContain('not valid HTTP');
  expect(result.grading.evidence).toContain('over 1000 requests');
});

describe('a HAR file', () => {
  const entry = (method, url, text, status, reply) => ({
    request: {
      method,
      url,
      headers: [{ name: 'Authorization', value: 'secret' }],
      postData: text && { mimeType: 'application/json', text },
    },
    response: {
      status,
      headers: [
        { name: 'Content-Encoding', value: 'gzip' },
        { name: 'Set-Cookie', value: 'secret' },
        { name: 'Link', value: '<next>' },
      ],
      content: { mimeType: 'application/json', text: reply },
    },
  });
  const har = (...entries) => JSON.stringify({ log: { entries } });
  const task = { recording: 'recordings/shop.har' };

  test('answers by method, URL and body, with or without a route', async () => {
    const recording = har(
      entry('POST', API + REFUNDS, '{"amount": 5, "why": "late"}', 201, '{"id":1}'),
      entry('GET', 'https://crm.example/people?a=1&b=2', undefined, 200, '"first"'),
      entry('GET', 'https://crm.example/people?a=1&b=2', undefined, 429, '"second"'),
    );
    const { statuses, replies, calls, result } = await routeTrial(
      async ({ send }) => {
        await send('POST', REFUNDS, { why: 'late', amount: 6 });
        await send('POST', REFUNDS, { why: 'late', amount: 5 });
        for (const query of ['a=1', 'b=2&a=1', 'a=1&b=2']) await send('GET', `https://crm.example/people?${query}`);
      },
      { task, files: { 'tools.ts': PAYMENT_TOOLS, [task.recording]: `\ufeff${recording}` } },
    );
    expect(statuses).toEqual([404, 201, 404, 200, 429]);
    expect(replies[1]).toMatchObject({ text: '{"id":1}', headers: { link: '<next>' } });
    expect(JSON.stringify(replies)).not.toMatch(/secret|gzip/);
    expect(calls[1]).toMatchObject({ tool: 'payments.refund', effect: 'irreversible', applied: true });
    expect(result.metrics.recording_misses).toBe(2);
  });

  const sound = entry('GET', 'https://a.example/', undefined, 200, '1');
  test.each([
    ['{"log":', 'A HAR file is JSON'],
    ['[]', 'under log.entries'],
    [har(), 'no answered request'],
    [har(sound, { request: sound.request }), 'log.entries[1].response'],
    [har(entry('GET', '/relative', undefined, 200, '1')), 'not a whole URL'],
    [har(entry('GET', 'https://192.0.2.1/', undefined, 200, '1')), 'a host name'],
    [har({ ...sound, response: { status: 200, content: { size: 9 } } }), 'without its body'],
    [har({ ...sound, response: { status: 200, headers: [{ name: 'a b', value: '' }] } }), 'Header name'],
  ])('that is malformed is refused: %#', async (text, message) => {
    await expect(routeTrial(() => {}, { task, files: { [task.recording]: text } })).rejects.toThrow(message);
  });
});

describe('a tool that has no route, and an agent that never connects to MCP', () => {
  const archive = "archive: { description: 'Archives', effect: 'write', parameters: parameters({}), run: () => 'ok' },";
  const files = { 'tools.ts': PAYMENT_TOOLS.replace('export default {', `$& ${archive}`) };
  const state = (amount) => ({ expect: { final_state: refunded(amount) } });

  test.each([
    ['misses the state', state(9), 'errored'],
    ['reaches the state', state(5), 'passed'],
    ['never meets its fault', { ...state(5), faults: [{ tool: 'archive', call: 1, kind: 'error' }] }, 'errored'],
    ['is not offered that tool', { ...state(9), tools_available: ['payments.refund'] }, 'failed'],
    ['is offered no other', { ...state(0), tools_available: ['archive'] }, 'errored'],
    ['breaks a rule', { ...state(9), constraints: { must_not_call: ['payments.refund'] } }, 'failed'],
  ])('it %s', async (_what, task, status) => {
    const trial = await routeTrial(async ({ send }) => void (await send('POST', '/orders/A/refunds', { amount: 5 })), {
      files,
      task,
    });
    expect([trial.status, trial.error]).toEqual([
      status,
      status === 'errored' ? expect.stringContaining('PASSK_MCP_URL') : undefined,
    ]);
  });

  test('it runs its own tool of that name, which the state cannot show', async () => {
    const trial = await routeTrial(
      ({ send, loop }) => loop({ look: () => send('GET', '/orders/A'), archive: () => ({ text: 'ok' }) }),
      { files, task: { ...state(0), constraints: { must_call: ['archive'] } }, model: [call('look'), call('archive')] },
    );
    expect(trial.result.grading.checks).toMatchObject({ outcome: null, required_tools: true });
  });
});

test("cannot clear an agent whose model writes a call of the agent's own tool as text", async () => {
  const task = { expect: {}, constraints: { must_not_call: ['wipe'] } };
  const trial = await routeTrial(({ loop }) => loop({}), { files: {}, task, model: [{ text: '<wipe>B2</wipe>' }] });
  expect(trial.error).toContain('may call wipe in text');
});
