import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DUMMY_KEY } from '../support/provider.ts';
import { modelsOn } from './support.ts';

const throttle = { status: 429, headers: { 'retry-after': '0' }, error: { code: 'rate_limit_exceeded' } };
const streamed = (api) => ({ api, headers: {}, body: { stream: true, messages: [], input: [] } });
const APIS = [
  ['openai/m', 'openai-chat'],
  ['openai/m', 'openai-responses'],
  ['anthropic/m', 'anthropic-messages'],
];

test.each(APIS)('%s over %s: no broken stream passes for a reply', async (model, api) => {
  const endedEarly = {
    raw: 'data: {"choices":[{"delta":{"content":"Ha"}}]}\n\n',
    headers: { 'content-type': 'text/event-stream' },
  };
  const plays = [{ cut: true, text: 'Half' }, { error: 'Overloaded' }, endedEarly, { raw: '<html>' }, { status: 500 }];
  const { provider, call } = await modelsOn(plays);
  for (const _play of plays) {
    await expect(call(model, { native: streamed(api) })).rejects.toMatchObject({ name: 'Fault', remedy: 'give_up' });
  }
  expect(provider.requests).toHaveLength(plays.length);
});

test("faults use retries, throttling uses none, and neither is on the agent's clock", async () => {
  const { provider, call } = await modelsOn([throttle, throttle, { cut: true }, throttle, { text: 'At last' }]);
  const pauses = [];
  const pauseClock = (since) => {
    const pause = { since, triesBefore: provider.requests.length };
    pauses.push(pause);
    return () => Object.assign(pause, { until: performance.now() });
  };

  const response = await call('openai/m', { retries: 1, pauseClock });

  expect(response).toMatchObject({ reply: { parts: [{ text: 'At last' }] } });
  expect(pauses.map((pause) => pause.triesBefore)).toEqual([1, 2, 3, 4]);
  expect(pauses[2].until - pauses[2].since).toBeGreaterThan(370);
});

test('retry-after is waited out', async () => {
  const times = [];
  const { call } = await modelsOn(() =>
    times.push(performance.now()) === 1 ? { ...throttle, headers: { 'retry-after': '0.4' } } : { text: 'ok' },
  );
  await call('anthropic/m');
  expect(times[1] - times[0]).toBeGreaterThan(395);
});

test.each([
  ['openai/m', 401, { message: `Incorrect API key provided: ${DUMMY_KEY}` }, 'refused the key in OPENAI_API_KEY'],
  ['openai/m', 429, { type: 'insufficient_quota' }, 'OPENAI_API_KEY is spent'],
  ['openai/m', 404, { code: 'model_not_found' }, 'does not know this model'],
  ['anthropic/m', 400, { message: 'Your credit balance is too low to access the API' }, 'ANTHROPIC_API_KEY is spent'],
  ['anthropic/m', 400, { message: 'You have reached your specified workspace API usage limits.' }, 'is spent'],
  ['anthropic/m', 429, { details: { error_code: 'enforced_spend_limit_reached' } }, 'is spent'],
  ['local/m', 402, {}, 'LOCAL_API_KEY is spent'],
  ['local/m', 301, {}, 'check LOCAL_BASE_URL'],
])('%s: %i %j stops the run at once', async (model, status, error, cause) => {
  const { provider, call } = await modelsOn([{ status, error }]);
  const fault = await call(model, { retries: 3 }).catch((thrown) => thrown);
  expect(fault).toMatchObject({ name: 'Fault', remedy: 'stop_run', message: expect.stringContaining(cause) });
  expect(fault.message).not.toContain(DUMMY_KEY);
  expect(provider.requests).toHaveLength(1);
});

test('a wait of hours is spent quota, not throttling', async () => {
  const { call } = await modelsOn([{ ...throttle, headers: { 'retry-after': '40000' } }]);
  await expect(call('openai/m')).rejects.toMatchObject({ remedy: 'stop_run' });
});

test.each([
  ['openai/m', 400, { code: 'context_length_exceeded', message: 'Too many' }, true],
  ['openai/m', 200, { code: 'context_length_exceeded', message: 'Too many' }, true],
  ['anthropic/m', 400, { message: 'prompt is too long: 210000 tokens > 200000 maximum' }, true],
  ['anthropic/m', 413, { type: 'request_too_large' }, true],
  ['local/m', 400, { message: 'the request exceeds the available context size' }, true],
  ['local/m', 403, { message: 'Flagged', metadata: { reasons: ['violence'], flagged_input: 'kill it' } }, false],
  ['openai/m', 400, { message: `Unknown field, key ${DUMMY_KEY}: your credit balance is too low` }, false],
])('%s: %i %j is a refusal of that request', async (model, status, error, contextTooLong) => {
  const { call } = await modelsOn([{ status, error }]);
  const refusal = await call(model, { retries: 3 }).catch((thrown) => thrown);
  expect(refusal).toMatchObject({ name: 'RequestRefused', contextTooLong });
  expect(`${refusal.message} ${refusal.response.body}`).not.toContain(DUMMY_KEY);
});

test('calls in flight settle near what the provider allows', async () => {
  let inFlight = 0;
  const { provider, call } = await modelsOn(async () => {
    if (inFlight >= 4) return throttle;
    inFlight++;
    await sleep(15);
    inFlight--;
    return { text: 'ok' };
  });
  const caller = async () => {
    for (let turn = 0; turn < 8; turn++) await call('openai/m');
  };
  await Promise.all(Array.from({ length: 24 }, caller));
  expect(provider.requests.length).toBeLessThan(24 * 8 * 1.6);
});

test.each([
  [{ requests_per_minute: 600 }, 100],
  [{ tokens_per_minute: 66_000 }, 100],
])('%j spaces calls %i ms apart', async (rateLimit, gapMs) => {
  const { call } = await modelsOn([{ text: 'ok', usage: { input: 100, output: 10 } }]);
  const started = performance.now();
  for (let turn = 0; turn < 4; turn++) await call('openai/m', { rateLimit });
  expect(performance.now() - started).toBeGreaterThan(3 * gapMs - 5);
});

test("a stopped trial leaves the queue with the signal's reason, and holds up nobody", async () => {
  const { provider, call } = await modelsOn([{ text: 'ok' }]);
  const rateLimit = { requests_per_minute: 200 };
  const trial = new AbortController();
  const calls = [{}, { signal: trial.signal }, {}].map((options) => call('openai/m', { rateLimit, ...options }));
  trial.abort('stopped');
  expect(await Promise.allSettled(calls)).toMatchObject([
    { status: 'fulfilled' },
    { reason: 'stopped' },
    { status: 'fulfilled' },
  ]);
  expect(provider.requests).toHaveLength(2);
});

test("a try that the trial's time limit ends stays on the agent's clock", async () => {
  const trial = new AbortController();
  const { call } = await modelsOn(() => new Promise(() => trial.abort('out of time')));
  const pauses = [];
  const pauseClock = (since) => () => pauses.push(since);
  await expect(call('openai/m', { signal: trial.signal, retries: 3, pauseClock })).rejects.toBe('out of time');
  expect(pauses).toEqual([]);
});
