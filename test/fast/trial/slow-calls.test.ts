import { afterEach, expect, test, vi } from 'vitest';
import { argumentErrors } from '../../../core/schemas/arguments.ts';
import { withinTime } from '../../../sandbox-images/supervisor/time-limit.ts';
import { prepareTrial } from '../../support/fake-trial.ts';
import { shortenScriptTimeouts } from '../../support/script-timeouts.ts';

afterEach(() => void vi.useRealTimers());

const NEVER = 1e6;
const REPLY = {
  reply: { parts: [{ type: 'text', text: 'done' }], finish: 'stop' },
  usage: null,
  raw_usage: null,
  cost_usd: null,
};

test.each([
  ['is never answered', [NEVER], 0, { status: 'errored', error: expect.stringContaining('no whole reply') }],
  ['is answered on its second try', [NEVER, 5], 1, { status: 'passed', trace: { time_seconds: 5 } }],
  ['is answered late', [200], 1, { status: 'failed', result: { stop_reason: 'max_seconds' } }],
])('under max_seconds: 120, a call that %s', async (_how, delays, retries, expected) => {
  let onAsked;
  const asked = new Promise((resolve) => {
    onAsked = resolve;
  });
  const call = (_call, { signal }) =>
    new Promise((resolve, reject) => {
      setTimeout(resolve, delays.shift() * 1000, REPLY);
      signal.addEventListener('abort', () => reject(signal.reason));
      onAsked();
    });
  await using trial = await prepareTrial({ task: { constraints: { max_seconds: 120 } }, models: { call } });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const ended = trial.attempt({ retries });
  await asked;
  await vi.advanceTimersByTimeAsync(300_000);
  vi.useRealTimers();
  expect(await ended).toMatchObject(expected);
});

test.each([
  ['loops', () => /^(a+)+$/.test(`${'a'.repeat(60)}!`)],
  ['waits for ever', () => new Promise(() => {})],
])('a suite tool that %s times out, and later calls still work', async (_how, tool) => {
  await expect(withinTime(0.05, tool)).rejects.toThrow('timed out');
  expect(await withinTime(30, async () => 'next')).toBe('next');
});

test('arguments are still checked against a schema that needs no time limit', () => {
  const parameters = { type: 'object', properties: { id: { type: 'string' } } };
  expect(argumentErrors({ parameters }, { id: 'a' })).toBeUndefined();
  expect(argumentErrors({ parameters }, { id: 1 })).toContain('arguments/id');
});

test("a schema's pattern cannot freeze the worker", () => {
  using _timeouts = shortenScriptTimeouts();
  const parameters = { type: 'object', properties: { id: { type: 'string', pattern: '^(a+)+$' } } };
  expect(argumentErrors({ parameters }, { id: `${'a'.repeat(60)}!` })).toContain('patterns');
});
