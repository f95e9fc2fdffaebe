import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { tryParseJson } from '../../core/schemas/json.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { startProvider } from '../support/provider.ts';

const call = (name, args) => ({ calls: [{ name, arguments: args }] });
const bash = (command) => call('Bash', { command });
const done = { text: 'done' };
const inTurn =
  (...replies) =>
  ({ turn }) =>
    replies[turn];

let throttled = false;

/** By task id, which is also the prompt: the task's keys, and what the model does. */
const CASES = {
  'steps-at-limit': [{ constraints: { max_steps: 3 } }, inTurn(bash('true'), bash('true'), done)],
  'steps-over-limit': [{ constraints: { max_steps: 3 } }, () => bash('true')],
  'steps-in-one-reply': [{ constraints: { max_steps: 3 } }, () => ({ calls: Array(5).fill(bash('true').calls[0]) })],
  'tokens-at-limit': [{ constraints: { max_tokens: 220 } }, inTurn(bash('true'), done)],
  'tokens-over-limit': [{ constraints: { max_tokens: 219 } }, inTurn(bash('true'), done)],
  'cost-at-limit': [{ constraints: { max_cost_usd: 0.3 } }, inTurn(bash('true'), bash('true'), done)],
  'cost-over-limit': [{ constraints: { max_cost_usd: 0.29 } }, inTurn(bash('true'), bash('true'), done)],
  'slow-command': [{ constraints: { max_seconds: 2 } }, inTurn(bash('sleep 600'), done)],
  throttled: [
    { constraints: { max_seconds: 6.9 } },
    () => {
      if (throttled) return done;
      throttled = true;
      return { status: 429, headers: { 'retry-after': '7' }, error: 'Slow down' };
    },
  ],
  'long-context': [{}, () => ({ status: 400, error: { code: 'context_length_exceeded', message: 'Too long' } })],
  'unparsed-call': [{}, () => ({ status: 400, error: { code: 'tool_use_failed', message: 'Failed to call' } })],
  'outage-midway': [{}, inTurn(bash('true'), { status: 500, error: 'Down' })],
  'outage-after-breach': [
    { constraints: { must_not_call: ['Bash'] } },
    inTurn(bash('true'), { status: 500, error: 'Down' }),
  ],
  'broken-setup': [{ sandbox: { setup: 'echo no database >&2; exit 4' } }, () => done],
  'no-usage': [{}, () => ({ ...done, usage: null })],
  files: [
    { files: { 'a.txt': 'one two two\n' }, sandbox: { setup: 'echo ready > b.txt' } },
    inTurn(
      call('Edit', { path: 'a.txt', old: 'two', new: '2' }),
      call('Edit', { path: 'a.txt', old: 'one', new: '$& é' }),
      call('Write', { path: 'deep/c.txt', content: 'three' }),
      call('Read', { path: 'missing.txt' }),
      call('Read', { path: 'b.txt' }),
      bash('cat a.txt deep/c.txt; exit 3'),
      done,
    ),
  ],
  'deep-call': [{}, inTurn(call('Bash', `{"command":${'['.repeat(20_000)}${']'.repeat(20_000)}}`), done)],
  'bad-calls': [{}, inTurn(call('Bash', '{"command": '), call('Bash', { cmd: 'ls' }), call('web.fetch', {}), done)],
};

/** Real providers refuse a conversation that holds a malformed call, though their own model made it. */
function refusalOf({ body }) {
  const calls = body.messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.function);
  const malformed = calls.some((call) => !/^[\w-]{1,64}$/.test(call.name) || !tryParseJson(call.arguments));
  return malformed ? { status: 400, error: 'Invalid tool call' } : undefined;
}

describe('the referee and the built-in agent', () => {
  let provider;
  let cli;
  let results;
  const toolCallsOf = async (id) =>
    (await cli.json(['trace', 'latest', id])).events.filter((event) => event.type === 'tool_call');
  const requestsOf = (id) => provider.requests.filter((request) => request.prompt === id);

  beforeAll(async () => {
    provider = await startProvider((request) => refusalOf(request) ?? CASES[request.prompt][1](request));
    cli = createCli(provider.env);
    const tasks = Object.entries(CASES).map(([id, [keys]]) => [`tasks/${id}.json`, { input: id, ...keys }]);
    const suite = folderOf({
      'config.json': {
        trials: 1,
        versions: { current: { model: 'local/small' } },
        // $0.10 a reply, which has no exact binary form.
        prices: { 'local/small': { input: 1000, output: 0 } },
        defaults: { expect: { answer: { equals: 'done' } } },
      },
      ...Object.fromEntries(tasks),
    });
    await cli.json(['run', suite, '--retries', 0], { status: 3 });
    results = Object.fromEntries((await cli.results()).map((result) => [result.task_id, result]));
  });
  afterAll(() => provider.close());

  it.each(['steps', 'tokens', 'cost'])('passes a trial that is exactly at its limit of %s', (limit) => {
    expect(results[`${limit}-at-limit`]).toMatchObject({ status: 'passed', grading: { checks: { [limit]: true } } });
  });

  it.each([
    ['steps-over-limit', 'max_steps', 'steps'],
    ['steps-in-one-reply', 'max_steps', 'steps'],
    ['tokens-over-limit', 'max_tokens', 'tokens'],
    ['cost-over-limit', 'max_cost', 'cost'],
    ['slow-command', 'max_seconds', 'time'],
  ])('fails %s as %s', (id, stop_reason, check) => {
    expect(results[id]).toMatchObject({ status: 'failed', stop_reason, grading: { checks: { [check]: false } } });
  });

  it('pays for no reply past the step limit', () => {
    expect(requestsOf('steps-over-limit')).toHaveLength(3);
    expect(results['steps-over-limit'].metrics).toMatchObject({ steps: 3, tool_calls: 3, cost_usd: 0.3 });
  });

  it("keeps a provider's back-off off the agent's clock", () => {
    expect(requestsOf('throttled')).toHaveLength(2);
    expect(results.throttled.status).toBe('passed');
  });

  it('blames an over-long context or a call that will not parse on the agent, and an outage or a broken set-up on nobody', () => {
    expect(results['long-context']).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
    expect(results['unparsed-call']).toMatchObject({ status: 'failed', stop_reason: 'crashed' });
    expect(results['outage-midway']).toMatchObject({ status: 'errored', error: expect.stringContaining('Down') });
    expect(results['broken-setup']).toMatchObject({ status: 'errored', error: expect.stringContaining('no database') });
  });

  it('fails a trial that broke a rule before the outage', () => {
    expect(results['outage-after-breach']).toMatchObject({
      status: 'failed',
      grading: { checks: { forbidden_tools: false } },
    });
  });

  it('leaves unreported usage unknown', () => {
    expect(results['no-usage']).toMatchObject({ status: 'passed', metrics: { cost_usd: null, tokens_used: null } });
  });

  it('reads, writes and edits files', async () => {
    const calls = await toolCallsOf('files');
    expect(calls.map(({ outcome }) => outcome)).toEqual(['tool_error', 'ok', 'ok', 'tool_error', 'ok', 'tool_error']);
    expect(calls[4].result).toBe('ready\n');
    expect(calls[5].result).toBe('$& é two two\nthree\n[exit status 3]');
    const { changed_files } = await cli.json(['trace', 'latest', 'files']);
    expect(changed_files.map(({ path }) => path).sort()).toEqual(['a.txt', 'deep/c.txt']);
  });

  it('takes arguments too deep to handle for a malformed call, not for a fault', () => {
    expect(results['deep-call']).toMatchObject({ status: 'passed', metrics: { first_attempt: false } });
  });

  it('tells the model of a malformed call, which is then no first attempt', async () => {
    const outcomes = (await toolCallsOf('bad-calls')).map(({ outcome }) => outcome);
    expect(outcomes).toEqual(['invalid_arguments', 'invalid_arguments', 'unknown_tool']);
    expect(requestsOf('bad-calls').at(-1).results[1]).toContain('command');
    expect(results['bad-calls']).toMatchObject({ status: 'passed', metrics: { first_attempt: false } });
  });
});
