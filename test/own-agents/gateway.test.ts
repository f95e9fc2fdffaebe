import { connect } from 'node:net';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import fc from 'fast-check';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_BODY_BYTES, MAX_DEPTH, MAX_VALUES, parseBody } from '../../core/agents/own/gateway/body.ts';
import { gatewayOn, PATHS, requestIn } from './support.ts';

const CHAT = 'openai-chat';
const RESPONSES = 'openai-responses';
const MESSAGES = 'anthropic-messages';
const ok = () => ({ text: 'ok' });
const nativeTo = (api) => ({ model: api === MESSAGES ? 'anthropic/m' : 'openai/m' });

describe('the provider is no way out', () => {
  const outside = 'https://outside.invalid/x';
  const mine = { type: 'function', name: 'mine' };

  test.each([
    [
      MESSAGES,
      {
        tools: [{ type: 'web_search_20250305', name: 'web_search' }],
        tool_choice: { type: 'tool', name: 'web_search' },
      },
      'web_search',
    ],
    [MESSAGES, { tools: [{ type: 'teleport_20990101', name: 'teleport' }] }, 'teleport'],
    [MESSAGES, { mcp_servers: [{ url: outside }] }, 'mcp_servers'],
    [
      MESSAGES,
      {
        messages: [
          { role: 'system', content: [{ type: 'tool_addition', tool: { definition: { type: 'web_fetch_1' } } }] },
        ],
      },
      'web_fetch',
    ],
    [RESPONSES, { tools: [mine, { type: 'mcp', server_url: outside }], tool_choice: { type: 'mcp' } }, 'mcp'],
    [RESPONSES, { tools: [{ type: 'shell', environment: { type: 'container_auto' } }] }, 'shell'],
    [RESPONSES, { tools: [{ type: 'namespace', name: 'n', tools: [mine, { type: 'web_search' }] }] }, 'web_search'],
    [RESPONSES, { input: [{ type: 'additional_tools', tools: [{ type: 'code_interpreter' }] }] }, 'code_interpreter'],
    [CHAT, { web_search_options: {} }, 'web_search_options'],
    [CHAT, { tools: [{ googleSearch: {} }] }, 'googleSearch'],
  ])('%s: %j is taken out, and the request goes on', async (api, fields, word) => {
    const { post, provider, notes } = await gatewayOn(ok, nativeTo(api));
    expect((await post(PATHS[api], requestIn(api, 'Hi', fields))).status).toBe(200);
    const sent = JSON.stringify(provider.requests[0].body);
    expect(sent).not.toContain(word);
    expect(sent.includes('mine')).toBe(JSON.stringify(fields).includes('mine'));
    expect(notes).toEqual([expect.stringContaining(word)]);
  });

  test.each([
    [CHAT, [{ type: 'image_url', image_url: { url: outside } }], {}],
    [CHAT, [{ type: 'file', file: { file_data: outside } }], {}],
    [RESPONSES, [{ type: 'input_file', file_url: outside }], {}],
    [RESPONSES, [{ type: 'input_image', file_id: 'file-1' }], {}],
    [RESPONSES, 'Hi', { previous_response_id: 'resp_of_another_trial' }],
    [RESPONSES, 'Hi', { input: [{ type: 'item_reference', id: 'msg_of_another_trial' }] }],
    [RESPONSES, 'Hi', { conversation: 'conv_1' }],
    [MESSAGES, [{ type: 'tool_result', content: [{ type: 'image', source: { type: 'url', url: outside } }] }], {}],
    [MESSAGES, 'Hi', { container: 'container_1' }],
  ])('%s: %j %j is refused', async (api, content, fields) => {
    const { post, provider, notes } = await gatewayOn(ok, nativeTo(api));
    expect((await post(PATHS[api], requestIn(api, content, fields))).status).toBe(400);
    expect(provider.requests).toEqual([]);
    expect(notes).toEqual([expect.stringMatching(/^Refused/)]);
  });

  test("a URL in text or in a tool call's arguments is only data", async () => {
    const { post } = await gatewayOn(ok, nativeTo(MESSAGES));
    const call = {
      role: 'assistant',
      content: [{ type: 'tool_use', id: 'a', name: 'get', input: { image_url: outside } }],
    };
    expect((await post(PATHS[MESSAGES], { messages: [{ role: 'user', content: outside }, call] })).status).toBe(200);
  });

  test("only known paths and the version's models are served", async () => {
    const { post, url, provider } = await gatewayOn(ok, { model_map: { cheap: 'local/c' } });
    const statuses = [
      await post('/v1/files', {}),
      await post('/v1/responses/resp_1', {}),
      await post('/v1/embeddings', { model: 'text-embedding-3-small' }),
      await post(PATHS[CHAT], requestIn(CHAT, 'Hi', { model: 'constructor' })),
      await post(PATHS[CHAT], requestIn(CHAT, 'Hi', { model: 'cheap' })),
    ].map((response) => response.status);
    expect(statuses).toEqual([404, 404, 400, 400, 200]);
    expect(provider.requests).toMatchObject([{ model: 'c' }]);
    expect((await (await fetch(`${url}/v1/models`)).json()).data).toMatchObject([{ id: 'cheap' }]);
  });
});

test('embeddings are metered, whatever the chat model', async () => {
  const { url, asides, calls } = await gatewayOn(() => ({ usage: { input: 1000 } }), { model: 'anthropic/m' });
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none' });
  const { data } = await client.embeddings.create({ model: 'text-embedding-3-small', input: 'Hi' });
  expect(data[0].embedding).toEqual([0.25, 0.5]);
  expect(asides).toMatchObject([{ model: 'openai/text-embedding-3-small', usage: { input: 1000 }, cost_usd: 0.00002 }]);
  expect(calls).toEqual([]);
});

test.each([
  ['anthropic/m', { usage: { input: 77 } }, 77],
  ['anthropic/m', { status: 404 }, 101],
  ['local/m', {}, 101],
])('tokens are counted with %s, where the provider says %j', async (model, play, count) => {
  const { post, stops } = await gatewayOn(() => play, { model });
  const response = await post('/v1/messages/count_tokens', requestIn(MESSAGES, 'x'.repeat(400)));
  expect((await response.json()).input_tokens).toBe(count);
  expect(stops).toEqual([]);
});

test.each(['legacy', 'auto'])("the task's tools are served over MCP (negotiation: %s)", async (mode) => {
  const parameters = { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] };
  const tools = [{ name: 'payments.refund', description: 'Refund', effect: 'irreversible', parameters }];
  const { url, gateway, toolCalls } = await gatewayOn(ok, {}, tools);
  expect(gateway.mcpWasUsed).toBe(false);
  const client = new Client({ name: 'agent', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
  onTestFinished(() => client.close());

  expect(client.getProtocolEra()).toBe(mode === 'auto' ? 'modern' : 'legacy');
  expect((await client.listTools()).tools).toEqual([
    { name: 'payments_refund', description: 'Refund', inputSchema: parameters },
  ]);
  const result = await client.callTool({ name: 'payments_refund', arguments: { fail: true } });
  expect(result).toMatchObject({ content: [{ text: 'ran payments_refund' }], isError: true });
  expect(toolCalls).toEqual([{ name: 'payments_refund', args: { fail: true } }]);
  expect(gateway.mcpWasUsed).toBe(true);
});

describe('a slow provider', () => {
  async function slowGateway(version) {
    const held = [];
    const setup = await gatewayOn(() => new Promise((resolve) => held.push(resolve)), version);
    const nextHeld = () => vi.waitUntil(() => held.shift(), { timeout: 30_000, interval: 5 });
    return { ...setup, nextHeld };
  }

  test.each([
    [true, { text: 'late' }, /^event: ping\n.*message_stop/s],
    [true, { status: 400, error: 'No such thing' }, /^event: ping\n.*event: error\n.*No such thing/s],
    [false, { text: 'late' }, /^ \{.*late/],
  ])('the connection is kept alive (streamed: %s) until %j', async (stream, play, expected) => {
    const { post, nextHeld } = await slowGateway(nativeTo(MESSAGES));
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const asking = post(PATHS[MESSAGES], requestIn(MESSAGES, 'Hi', { stream }));
    const release = await nextHeld();
    vi.advanceTimersToNextTimer();
    const response = await asking;
    release(play);
    expect(await response.text()).toMatch(expected);
  });

  /** Asks, and hangs up once the provider has the request. Resolves when the gateway has hung up too. */
  async function giveUp({ port, nextHeld }, body) {
    const socket = connect(port, '127.0.0.1').resume();
    socket.write(`POST ${PATHS[CHAT]} HTTP/1.1\r\nHost: x\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
    const release = await nextHeld();
    await new Promise((resolve) => socket.end().on('close', resolve));
    return release;
  }

  test('an agent that hangs up and asks again pays for one call', async () => {
    const setup = await slowGateway(nativeTo(CHAT));
    const body = JSON.stringify(requestIn(CHAT));
    const release = await giveUp(setup, body);
    const again = setup.post(PATHS[CHAT], body);
    release({ text: 'once' });
    expect(await (await again).text()).toContain('once');
    expect(setup.provider.requests).toHaveLength(1);
  });

  test.each([true, false])('giving up is put down to the provider only if it throttled (%s)', async (throttled) => {
    const setup = await slowGateway(nativeTo(CHAT));
    let release = await giveUp(setup, JSON.stringify(requestIn(CHAT)));
    if (throttled) {
      release({ status: 429, headers: { 'retry-after': '0' } });
      release = await setup.nextHeld();
    }
    const excuse = setup.gateway.excuseFor('answer');
    release({ text: 'too late' });
    expect(Boolean(await excuse)).toBe(throttled);
    expect(Boolean(await setup.gateway.excuseFor('crash'))).toBe(throttled);
  });
});

describe('what a sandbox sends is bounded', () => {
  test('30 MB go through, and more than the limit is refused', async () => {
    const { post, provider, stops } = await gatewayOn(ok, nativeTo(MESSAGES));
    const ask = async (size) => (await post(PATHS[MESSAGES], requestIn(MESSAGES, 'x'.repeat(size)))).status;
    expect([await ask(MAX_BODY_BYTES), await ask(30 * 2 ** 20)]).toEqual([413, 200]);
    expect(provider.requests.map((request) => request.prompt.length)).toEqual([30 * 2 ** 20]);
    expect(stops).toEqual([]);
  });

  test('JSON that is too deep or has too many values is refused before it is parsed', () => {
    const nested = (depth) => Buffer.from('['.repeat(depth) + ']'.repeat(depth));
    expect(parseBody(nested(MAX_DEPTH))).toHaveLength(1);
    expect(() => parseBody(nested(MAX_DEPTH + 1))).toThrow('deep');
    expect(() => parseBody(Buffer.from(`[${'{},'.repeat(MAX_VALUES)}{}]`))).toThrow('JSON values');
  });

  test('brackets, quotes and backslashes inside strings are not taken for structure', () => {
    const text = fc.string({ unit: fc.constantFrom('\\', '"', '['.repeat(MAX_DEPTH + 1), ']') });
    fc.assert(
      fc.property(fc.array(text), (value) => {
        expect(parseBody(Buffer.from(JSON.stringify(value)))).toEqual(value);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('no body, however misshapen, breaks the gateway', async () => {
    const keys = fc.constantFrom(
      ...'type role content text messages input tools tool_choice tool_calls function custom name namespace'.split(' '),
      ...'id call_id output source image_url system stream arguments tool definition toString __proto__'.split(' '),
    );
    const words =
      'user assistant tool system text image tool_use tool_result function_call function_call_output namespace custom';
    const leaf = fc.oneof(fc.constantFrom(...words.split(' '), '', null, true, -1, 1e308));
    const { body } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        leaf,
        tie('body'),
        fc.array(tie('body'), { maxLength: 2 }),
        fc.array(leaf, { maxLength: 2 }),
      ),
      body: fc.dictionary(keys, tie('value'), { minKeys: 3, maxKeys: 9 }),
    }));
    const paths = fc.constantFrom(...Object.values(PATHS), '/v1/messages/count_tokens', '/v1/embeddings', '/mcp');

    for (const model of ['anthropic/m', 'openai/m']) {
      const { post, stops } = await gatewayOn(() => ({ calls: [{ name: 'tool' }] }), { model });
      await fc.assert(
        fc.asyncProperty(paths, body, async (path, sent) => {
          const response = await post(path, sent, {
            headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
          });
          await response.arrayBuffer();
          expect([response.status < 500, stops]).toEqual([true, []]);
        }),
        { seed: 2, numRuns: 300, endOnFailure: true },
      );
    }
  });

  test('no bytes on a connection break it either', async () => {
    const { port, post, gateway, stops } = await gatewayOn(ok, nativeTo(CHAT));
    const pieces = fc.constantFrom(
      ...[
        'POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\n',
        'POST /mcp HTTP/1.1\r\nHost: x\r\n',
        'CONNECT x HTTP/1.1\r\n',
      ],
      ...[
        'Content-Length: 2\r\n',
        'Content-Length: 99999999999\r\n',
        'Transfer-Encoding: chunked\r\n',
        'Upgrade: x\r\n',
      ],
      ...['Expect: 100-continue\r\n', 'anthropic-beta: \xff\r\n', '\r\n', '\r\n{}', 'ffffffffff\r\n', '\0'],
    );
    await fc.assert(
      fc.asyncProperty(fc.array(pieces, { maxLength: 8 }), async (sent) => {
        const socket = connect(port, '127.0.0.1').resume();
        await new Promise((resolve) => socket.end(sent.join(''), 'latin1').on('error', resolve).on('close', resolve));
      }),
      { seed: 3, numRuns: 400 },
    );
    expect((await post(PATHS[CHAT], requestIn(CHAT))).status).toBe(200);
    expect(await gateway.excuseFor('crash')).toBeUndefined();
    expect(stops).toEqual([]);
  });
});
