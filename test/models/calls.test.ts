import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findEndpoint } from '../../core/models/endpoint.ts';
import { createModels } from '../../core/models/models.ts';
import { freezePrices } from '../../core/models/prices.ts';
import { userMessage } from '../../core/schemas/model.ts';
import { DUMMY_KEY } from '../support/provider.ts';
import { modelsOn, question } from './support.ts';

const tools = [{ name: 'Bash', description: 'Runs a command', parameters: { type: 'object' } }];
const conversation = {
  system: 'Be brief',
  tools,
  messages: [
    userMessage('List files'),
    { role: 'assistant', parts: [{ type: 'tool_call', id: 'a', name: 'Bash', arguments: '{"command":"ls"}' }] },
    {
      role: 'user',
      parts: [{ type: 'tool_result', id: 'a', content: [{ type: 'text', text: 'x.txt' }], is_error: false }],
    },
  ],
};

test.each(['openai/m', 'anthropic/m', 'local/m'])(
  '%s gets the conversation, and its reply is metered',
  async (model) => {
    const usage = { input: 1000, output: 50, cache_read: 600, cache_write: 100 };
    const { provider, call } = await modelsOn([
      { text: 'Next', calls: [{ name: 'Bash', arguments: { command: 'pwd' } }], usage },
    ]);
    const prices = freezePrices(
      [model],
      { [model]: { input: 2, output: 10, cache_read: 1, cache_write: 4 } },
      new Date(),
    );

    const response = await call(model, { request: conversation, price: prices[model] });

    expect(provider.requests).toMatchObject([
      { model: 'm', system: 'Be brief', prompt: 'List files', turn: 1, results: ['x.txt'], tools: ['Bash'] },
    ]);
    expect(response.reply).toMatchObject({
      finish: 'tool_calls',
      parts: [{ text: 'Next' }, { name: 'Bash', arguments: '{"command":"pwd"}' }],
    });
    expect(response.usage).toEqual({ ...usage, reasoning: 0 });
    expect(response.cost_usd).toBeCloseTo((300 * 2 + 600 * 1 + 100 * 4 + 50 * 10) / 1e6, 12);
  },
);

test('unknown usage and an unknown price are null, never zero', async () => {
  const { call } = await modelsOn([{ text: 'a', usage: null }, { text: 'b' }]);
  const price = freezePrices(['openai/gpt-5'], {}, new Date())['openai/gpt-5'];
  expect(await call('openai/gpt-5', { price })).toMatchObject({ usage: null, cost_usd: null });
  expect(await call('local/m')).toMatchObject({ usage: { input: 100 }, cost_usd: null });
});

test('Anthropic is asked to cache the system prompt and the conversation, but not a lone question', async () => {
  const { provider, call } = await modelsOn([{ text: 'ok' }]);
  await call('anthropic/m', { request: conversation });
  await call('anthropic/m');
  const [loop, lone] = provider.requests.map((request) => request.body);
  expect(loop.system[0].cache_control).toEqual({ type: 'ephemeral' });
  expect(loop.messages.at(-1).content.at(-1).cache_control).toEqual({ type: 'ephemeral' });
  expect(JSON.stringify(lone)).not.toContain('cache_control');
});

test('a signed thinking block goes back as it came', async () => {
  const thinking = { type: 'thinking', thinking: 'Hm', signature: 'sig' };
  const { provider, call } = await modelsOn([
    { raw: JSON.stringify({ content: [thinking, { type: 'text', text: 'Hi' }] }) },
  ]);
  const { reply } = await call('anthropic/m');
  const messages = [...question.messages, { role: 'assistant', parts: reply.parts }, userMessage('More')];
  await call('anthropic/m', { request: { messages, tools: [] } });
  expect(provider.requests[1].body.messages[1].content[0]).toEqual(thinking);
});

test('a stream is read though none was asked for, and a bare reply though it lacks most fields', async () => {
  const chunk = { choices: [{ delta: { tool_calls: [{ function: { name: 'Bash' } }] } }] };
  const { call } = await modelsOn([
    { raw: `data: ${JSON.stringify(chunk)}\r\n\r\ndata: [DONE]`, headers: { 'content-type': 'text/event-stream' } },
    { raw: JSON.stringify({ choices: [{ message: { content: 'Hi' } }] }) },
  ]);
  expect((await call('local/m')).reply.parts).toEqual([
    { type: 'tool_call', id: expect.stringMatching(/^call_/), name: 'Bash', arguments: '{}' },
  ]);
  expect((await call('local/m')).reply).toEqual({ parts: [{ type: 'text', text: 'Hi' }], finish: 'stop' });
});

test("an output limit above the model's own is lowered to it, once", async () => {
  const error = 'max_tokens: 128000 > 4096, which is the maximum allowed number of output tokens';
  const { provider, call } = await modelsOn(({ body }) =>
    body.max_tokens > 4096 ? { status: 400, error } : { text: 'ok' },
  );
  await call('anthropic/m');
  await call('anthropic/m');
  expect(provider.requests.map(({ body }) => body.max_tokens)).toEqual([128_000, 4096, 4096]);
});

describe('addresses and keys', () => {
  test.each([
    ['openai', 'http://127.0.0.1:1/v1/', '/v1/x'],
    ['openai', 'http://127.0.0.1:1', '/v1/x'],
    ['anthropic', 'http://127.0.0.1:1/proxy', '/proxy/v1/x'],
    ['anthropic', 'http://127.0.0.1:1/v1', '/v1/x'],
    ['my-host', 'http://127.0.0.1:1/v1beta/openai?version=2', '/v1beta/openai/x?version=2'],
  ])('%s at %s', (name, url, path) => {
    const prefix = name.toUpperCase().replace('-', '_');
    const endpoint = findEndpoint(`${name}/m`, { [`${prefix}_BASE_URL`]: url, [`${prefix}_API_KEY`]: DUMMY_KEY });
    expect(endpoint.pathTo('/x')).toBe(path);
  });

  test.each([
    ['openai/m', {}, 'set OPENAI_API_KEY'],
    ['groq/m', {}, 'set GROQ_API_KEY'],
    ['local/m', {}, 'needs LOCAL_BASE_URL'],
    ['constructor/m', {}, 'needs CONSTRUCTOR_BASE_URL'],
    ['ollama/m', { OLLAMA_BASE_URL: 'localhost:11434' }, 'OLLAMA_BASE_URL must be a URL'],
    ['anthropic/m', { ANTHROPIC_API_KEY: 'sk-one\nsk-two' }, 'ANTHROPIC_API_KEY holds a space'],
  ])('%s with %j names the variable', (model, env, words) => {
    expect(() => createModels(env).check(model)).toThrow(words);
  });

  test('a proxy is used, but not for loopback', async () => {
    const asked = [];
    const proxy = createServer().on('connect', (request, socket) => {
      asked.push(request.url);
      socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
    });
    await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => proxy.close());
    const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, FAR_BASE_URL: 'https://models.invalid/v1' };
    const { call } = await modelsOn([{ text: 'ok' }], { ...env, HTTP_PROXY: env.HTTPS_PROXY });

    await call('local/m');
    await expect(call('far/m')).rejects.toMatchObject({ name: 'Fault' });
    expect(asked).toEqual(['models.invalid:443']);
  });
});
