import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { readData, readDataLines } from '../models/support.ts';
import { dataFolder } from '../support/cli.ts';
import { gatewayOn, PATHS, requestIn } from './support.ts';

const PIXEL = 'iVBORw0KGgo=';
const pixelUrl = `data:image/png;base64,${PIXEL}`;
const schema = { type: 'object', properties: { city: { type: 'string' } } };
const openai = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none' });

/** On each vendor's SDK: ask with an image, answer every tool call, ask again. Gives what the agent saw. */
const AGENTS = {
  async 'openai-chat'(url, stream) {
    const { completions } = openai(url).chat;
    const content = [
      { type: 'text', text: 'Weather?' },
      { type: 'image_url', image_url: { url: pixelUrl } },
    ];
    const messages = [
      { role: 'system', content: 'Be brief' },
      { role: 'user', content },
    ];
    const body = {
      model: 'asked',
      messages,
      tools: [{ type: 'function', function: { name: 'weather', parameters: schema } }],
    };
    const ask = () =>
      stream
        ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
        : completions.create(body);
    const { message } = (await ask()).choices[0];
    const results = message.tool_calls.map((call) => ({
      role: 'tool',
      tool_call_id: call.id,
      content: JSON.parse(call.function.arguments).city,
    }));
    messages.push(message, ...results);
    const { choices, usage } = await ask();
    return {
      answer: choices[0].message.content,
      input: usage.prompt_tokens,
      cached: usage.prompt_tokens_details.cached_tokens,
      output: usage.completion_tokens,
    };
  },

  async 'openai-responses'(url, stream) {
    const { responses } = openai(url);
    const content = [
      { type: 'input_text', text: 'Weather?' },
      { type: 'input_image', image_url: pixelUrl },
    ];
    const body = {
      model: 'asked',
      instructions: 'Be brief',
      tools: [{ type: 'function', name: 'weather', parameters: schema }],
    };
    const ask = (fields) =>
      stream ? responses.stream({ ...body, ...fields }).finalResponse() : responses.create({ ...body, ...fields });
    const first = await ask({ input: [{ role: 'user', content }] });
    const input = first.output
      .filter((item) => item.type === 'function_call')
      .map((call) => ({
        type: 'function_call_output',
        call_id: call.call_id,
        output: JSON.parse(call.arguments).city,
      }));
    const { output, usage } = await ask({ input, previous_response_id: first.id });
    return {
      answer: output[0].content[0].text,
      input: usage.input_tokens,
      cached: usage.input_tokens_details.cached_tokens,
      output: usage.output_tokens,
    };
  },

  async 'anthropic-messages'(url, stream) {
    const client = new Anthropic({ baseURL: url, apiKey: 'none', authToken: null }).messages;
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } };
    const messages = [{ role: 'user', content: [{ type: 'text', text: 'Weather?' }, image] }];
    const body = {
      model: 'asked',
      max_tokens: 500,
      system: 'Be brief',
      messages,
      tools: [{ name: 'weather', input_schema: schema }],
    };
    const ask = () => (stream ? client.stream(body).finalMessage() : client.create(body));
    const first = await ask();
    const results = first.content
      .filter((block) => block.type === 'tool_use')
      .map((call) => ({ type: 'tool_result', tool_use_id: call.id, content: call.input.city }));
    messages.push({ role: 'assistant', content: first.content }, { role: 'user', content: results });
    const { content, usage } = await ask();
    const cached = usage.cache_read_input_tokens;
    return { answer: content[0].text, input: usage.input_tokens + cached, cached, output: usage.output_tokens };
  },
};

const MODELS = ['openai/m', 'anthropic/m', 'local/m'];
const pairs = Object.keys(AGENTS).flatMap((api) => MODELS.map((model) => [api, model]));

describe.each(pairs)('an agent on %s with %s', (api, model) => {
  test.each([true, false])('finishes a tool loop (streamed: %s)', async (stream) => {
    const calls = ['Oslo', 'Åre "北"'].map((city) => ({ name: 'weather', arguments: { city } }));
    const usage = { input: 500, cache_read: 300, output: 7 };
    const script = ({ turn, results }) =>
      turn === 0 ? { text: 'Looking', calls } : { text: results.join(' & '), usage };
    const { url, provider, notes } = await gatewayOn(script, { model });

    expect(await AGENTS[api](url, stream)).toEqual({ answer: 'Oslo & Åre "北"', input: 500, cached: 300, output: 7 });
    const same = { model: 'm', system: 'Be brief', prompt: 'Weather?', tools: ['weather'] };
    expect(provider.requests).toMatchObject([
      { ...same, turn: 0 },
      { ...same, turn: 1 },
    ]);
    expect(JSON.stringify(provider.requests[1].body)).toContain(PIXEL);
    expect(notes).toEqual([]);
  });

  test('hears that its context is too long, in its own API', async () => {
    const message = model.startsWith('anthropic') ? 'prompt is too long' : 'Over the context length';
    const error = { message, code: 'context_length_exceeded' };
    const { url, stops } = await gatewayOn(() => ({ status: 400, error }), { model });
    const thrown = await AGENTS[api](url, true).catch((refusal) => refusal);
    expect(thrown.status).toBe(400);
    expect(JSON.stringify(thrown.error)).toContain(api.startsWith('anthropic') ? 'prompt is too long' : error.code);
    expect(stops).toEqual([]);
  });
});

test('free-text and namespaced tools work with a model that has neither', async () => {
  const calls = [
    { name: 'apply_patch', arguments: { input: '*** Begin' } },
    { name: 'mcp__passk__refund', arguments: { order: 'A' } },
  ];
  const { post, provider } = await gatewayOn(() => ({ calls }), { model: 'anthropic/m' });
  const tools = [
    { type: 'custom', name: 'apply_patch', format: { type: 'grammar', syntax: 'lark', definition: 'start: begin' } },
    { type: 'namespace', name: 'mcp__passk', tools: [{ type: 'function', name: 'refund', parameters: schema }] },
  ];
  const { output } = await (await post('/v1/responses', { input: 'Go', tools })).json();
  await post('/v1/responses', { input: [{ role: 'user', content: 'Go' }, ...output], tools });

  expect(output).toMatchObject([
    { type: 'custom_tool_call', name: 'apply_patch', input: '*** Begin' },
    { type: 'function_call', namespace: 'mcp__passk', name: 'refund', arguments: '{"order":"A"}' },
  ]);
  expect(provider.requests[0].tools).toEqual(calls.map((call) => call.name));
  expect(JSON.stringify(provider.requests[0].body.tools)).toContain('start: begin');
  expect(provider.requests[1].body.messages[1].content).toMatchObject(
    calls.map(({ name, arguments: input }) => ({ name, input })),
  );
});

test('signed reasoning returns to the model, though the agent never sees it', async () => {
  const thinking = { type: 'thinking', thinking: 'Hm', signature: 'sig' };
  const raw = JSON.stringify({
    content: [thinking, { type: 'tool_use', id: 't', name: 'weather', input: { city: 'Oslo' } }],
    usage: { input_tokens: 1, output_tokens: 1 },
  });
  const { url, provider } = await gatewayOn(({ turn }) => (turn === 0 ? { raw } : { text: 'ok' }), {
    model: 'anthropic/m',
  });
  await AGENTS['openai-chat'](url, false);
  expect(provider.requests[1].body.messages[1].content).toMatchObject([thinking, { type: 'tool_use' }]);
});

test.each([
  ['openai-chat', 404, 'This model is only supported in v1/responses and not in v1/chat/completions.'],
  ['anthropic-messages', 400, 'Function tools are not supported here. To use function tools, use /v1/responses.'],
])('an agent on %s reaches a model that is served only over Responses', async (api, status, error) => {
  const output = [
    { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' },
    { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text: 'Looking' }] },
    { type: 'function_call', id: 'fc_1', call_id: 'c', name: 'weather', arguments: '{"city": "Oslo"}' },
  ];
  const raw = JSON.stringify({ output, usage: { input_tokens: 1, output_tokens: 1 } });
  const script = (request) => {
    if (request.api === 'openai-chat') return { status, error };
    return request.turn === 0 ? { raw } : { text: request.results[0] };
  };
  const { url, provider } = await gatewayOn(script, { model: 'openai/m' });

  expect(await AGENTS[api](url, true)).toMatchObject({ answer: 'Oslo', input: 100 });
  const { body } = provider.requests.at(-1);
  expect(body).toMatchObject({ instructions: 'Be brief', store: false, tools: [{ name: 'weather', strict: false }] });
  expect(body.input).toMatchObject([{ content: [{}, { image_url: pixelUrl }] }, ...output, { call_id: 'c' }]);
});

test('a tool name that is too long for the provider is shortened there alone', async () => {
  const name = `mcp__passk__${'a'.repeat(60)}`;
  const { post, provider } = await gatewayOn(({ tools }) => ({ calls: [{ name: tools[0] }] }), { model: 'openai/m' });
  const tools = [{ name, input_schema: { $schema: 'http://json-schema.org/draft-07/schema#', type: 'object' } }];
  const reply = await (await post('/v1/messages', requestIn('anthropic-messages', 'Hi', { tools }))).json();
  expect(reply.content).toMatchObject([{ name }]);
  const sent = provider.requests[0].body.tools[0].function;
  expect([sent.name.length, sent.parameters]).toEqual([64, { type: 'object', properties: {} }]);
});

test('what cannot be translated is noted', async () => {
  const { post, notes } = await gatewayOn(() => ({ text: 'ok' }), { model: 'openai/m' });
  const block = { type: 'document', source: { type: 'content', content: [{ type: 'text', text: 'Cite me' }] } };
  await post('/v1/messages', requestIn('anthropic-messages', [block]));
  expect(notes).toEqual([expect.stringContaining('Left document content out')]);
});

test('a request passes through with only its model and key changed', async () => {
  const { post, provider } = await gatewayOn(() => ({ text: 'ok' }), {
    model: 'anthropic/m',
    model_map: { small: 'anthropic/s' },
  });
  const body = requestIn('anthropic-messages', 'Hi', { thinking: { type: 'adaptive' }, a_future_field: [1] });
  const headers = { 'anthropic-beta': 'new-thing', 'x-api-key': 'mine', 'anthropic-workspace-id': 'other' };
  await post('/v1/messages?beta=true', body, { headers });
  await post('/v1/messages', { ...body, model: 'small' });

  expect(provider.requests.map((request) => request.body)).toEqual([
    { ...body, model: 'm' },
    { ...body, model: 's' },
  ]);
  expect(provider.requests[0].headers).toMatchObject({
    'anthropic-beta': 'new-thing',
    'x-api-key': provider.env.ANTHROPIC_API_KEY,
  });
  expect(provider.requests[0].headers).not.toHaveProperty('anthropic-workspace-id');
});

test("a version's temperature and output limit replace the agent's", async () => {
  const { post, provider } = await gatewayOn(() => ({ text: 'ok' }), {
    model: 'local/m',
    temperature: 0,
    max_output_tokens: 9,
  });
  for (const [api, path] of Object.entries(PATHS))
    await post(path, requestIn(api, 'Hi', { temperature: 1, max_tokens: 500 }));
  expect(provider.requests.map(({ body }) => [body.temperature, body.max_tokens])).toEqual(Array(3).fill([0, 9]));
});

test('a chat stream is metered though the agent asks for no usage, and is not shown any', async () => {
  const { post, calls } = await gatewayOn(() => ({ text: 'ok' }), { model: 'openai/m' });
  const text = await (await post(PATHS['openai-chat'], requestIn('openai-chat', 'Hi', { stream: true }))).text();
  expect(calls[0].response.usage.input).toBe(100);
  expect(text).not.toContain('usage');
  expect(text).toMatch(/"finish_reason":"stop".*\n\ndata: \[DONE\]\n\n$/);
});

describe.runIf(dataFolder)('recorded replies', () => {
  const rows = dataFolder ? readDataLines('llm-http/index.jsonl') : [];

  test.each(rows)('$file passes intact and is metered', async (row) => {
    const recorded = readData(`llm-http/${row.file}`);
    const framed = () =>
      recorded
        .trim()
        .split('\n')
        .map((line) => `data: ${line}\n\n`)
        .join('');
    const raw = row.file.endsWith('.txt') ? framed() : recorded;
    const headers = { 'content-type': row.stream ? 'text/event-stream' : 'application/json' };
    const status = row.status ?? 200;
    const model = `${row.api.split('-')[0]}/${row.model}`;
    const { post, calls } = await gatewayOn(() => ({ raw, headers, status }), { model });
    const request = row.request_file
      ? JSON.parse(readData(`llm-http/${row.request_file}`))
      : requestIn(row.api, 'Hi', { stream: true });

    const response = await post(PATHS[row.api], request);

    expect([response.status, await response.text()]).toEqual([status, raw]);
    if (status !== 200) return;
    const { reply, usage, raw_usage, cost_usd } = calls[0].response;
    expect(raw_usage).toEqual(row.raw_usage);
    expect(usage.cache_read).toBe(row.cached_tokens);
    expect(reply.finish === 'tool_calls').toBe(row.tool_call);
    if (!row.expected) return;
    const { expected_usage: expected, total_price } = row.expected;
    expect([usage.input, usage.output]).toEqual([expected.input_tokens, expected.output_tokens]);
    expect(cost_usd).toBeCloseTo(Number(total_price), 10);
  });
});
