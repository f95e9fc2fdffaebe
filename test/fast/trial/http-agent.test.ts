import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { AgentStop } from '../../../core/schemas/errors.ts';
import { fakeTrial } from '../../support/fake-trial.ts';

async function askModel(env) {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Go' }] });
  const response = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', body });
  return (await response.json()).choices[0].message.content;
}

/** A trial whose agent is a server in this process. `handle` gets each request's `response`, `body` and the `env`. */
async function httpTrial(handle, { request, version, log, onStart, ...options } = {}) {
  const seen = [];
  let port;
  const trial = await fakeTrial({
    version: { serve: { command: 'start', port: 3000 }, request: { path: '/chat', ...request }, ...version },
    async exec({ env, signal }) {
      onStart?.();
      const server = createServer(async (incoming, response) => {
        seen.push({ url: incoming.url, headers: incoming.headers, body: await text(incoming) });
        await handle({ response, env, turn: seen.length });
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      port = server.address().port;
      await once(signal, 'abort');
      server.close().closeAllConnections();
    },
    sandbox(sandbox) {
      const { exec } = sandbox;
      sandbox.exec = async (options) => ({ ...(await exec(options)), ...(log && { stderr: Buffer.from(log) }) });
      sandbox.connect = async () => port && connect(port, '127.0.0.1').on('error', () => {});
    },
    ...options,
  });
  return { ...trial, seen };
}

describe.concurrent('an agent behind HTTP', () => {
  test('gets one request for each turn, with its session, cookies and the conversation', async () => {
    const input = 'Say "{{session}}" $& é';
    const { status, seen } = await httpTrial(
      ({ response, turn }) =>
        response
          .setHeader('set-cookie', 'sid=7; HttpOnly')
          .end(JSON.stringify({ reply: { text: turn === 1 ? 'Which?' : 'done' } })),
      {
        task: { input, user: { replies: ['That one'] } },
        request: {
          path: '/chat?q={{input}}',
          headers: { 'X-Session': '{{session}}' },
          body: { session: '{{session}}', message: '{{input}}', all: '{{messages}}' },
          answer: 'reply.text',
        },
      },
    );
    expect(status).toBe('passed');
    const [first, second] = seen.map(({ body }) => JSON.parse(body));
    expect(first.message).toBe(input);
    expect(new URL(seen[0].url, 'http://host').searchParams.get('q')).toBe(input);
    expect(first.session).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/);
    expect(seen[1].headers).toMatchObject({
      'x-session': first.session,
      cookie: 'sid=7',
      'content-type': 'application/json',
    });
    expect(second.all.map(({ content }) => content)).toEqual([input, 'Which?', 'That one']);
  });

  const answer =
    (status, body) =>
    ({ response }) =>
      response.writeHead(status).end(body);
  const afterModel = (handle) => async (parts) => {
    await askModel(parts.env);
    handle(parts);
  };

  test.each([
    ['answers 500', answer(500, 'Boom'), 'status 500: Boom'],
    ['answers 400 after it asked its model', afterModel(answer(400, 'Bad tool')), 'status 400: Bad tool'],
    [
      'hangs up in mid-reply',
      ({ response }) => response.write('do', () => response.destroy()),
      'before its reply was whole',
    ],
    ['sends too much', answer(200, Buffer.alloc(17 * 2 ** 20)), 'over 16 MB'],
  ])('fails where it %s', async (_how, handle, message) => {
    const { status, trace } = await httpTrial(handle);
    expect(status).toBe('failed');
    expect(trace).toMatchObject({ stop_reason: 'crashed', stop_message: expect.stringContaining(message) });
  });

  test.each([
    ['the path is unknown', answer(404, 'No route'), /Check the version's request.*POST \/chat with status 404/],
    ['the reply lacks the answer', answer(200, '{"text":"done"}'), /Check request.answer.*no "reply"/],
    ['the reply is not HTTP', ({ response }) => response.socket.end('+OK\r\n'), /plain HTTP/],
    [
      'it answers 500 for want of an API that is not served',
      async (parts) => {
        await fetch(`${parts.env.OPENAI_BASE_URL}/audio/speech`, { method: 'POST' });
        answer(500)(parts);
      },
      /needs what passk does not serve/,
    ],
  ])('is errored where %s', async (_why, handle, message) => {
    const { status, error } = await httpTrial(handle, { request: { answer: 'reply' } });
    expect(status).toBe('errored');
    expect(error).toMatch(message);
  });

  test('is errored where it answers 500 because the provider is down', async () => {
    const handle = ({ response, env }) => askModel(env).catch(() => response.writeHead(500).end());
    expect(await httpTrial(handle, { model: () => ({ status: 503 }) })).toMatchObject({ status: 'errored' });
  });

  test('is errored, with its log, where it exits before its port answers', async () => {
    const { status, error } = await httpTrial(null, {
      exec: () => ({ exitCode: 3, stderr: 'DATABASE_URL is not set' }),
    });
    expect(status).toBe('errored');
    expect(error).toMatch(/did not come up.*exited with status 3.*DATABASE_URL is not set/s);
  });

  test('is errored where its port does not answer in time', async () => {
    const { error } = await httpTrial(null, {
      version: { serve: { command: 'start', port: 3000, timeout_seconds: 0.05 } },
      exec: ({ signal }) => once(signal, 'abort'),
    });
    expect(error).toMatch(/did not come up.*within 0.05 s/);
  });

  test('is errored where it runs out of memory before its port answers', async () => {
    const breaking = new AbortController();
    const { status, error } = await httpTrial(null, {
      exec: () => breaking.abort(new AgentStop('out_of_memory', 'A process was killed')),
      sandbox: (sandbox) => Object.assign(sandbox, { broken: breaking.signal, connect: async () => undefined }),
    });
    expect(status).toBe('errored');
    expect(error).toMatch(/did not start. A process was killed/);
  });

  test('is errored where it opens its port and then cannot load the agent', async () => {
    const log = "ModuleNotFoundError: No module named 'langgraph'";
    const { status, error } = await httpTrial(({ response }) => response.destroy(), { log });
    expect(status).toBe('errored');
    expect(error).toMatch(/did not come up.*langgraph/s);
  });

  test("is refused where it would never get a task's history", async () => {
    const task = { history: [{ role: 'user', content: 'Hi' }] };
    await expect(httpTrial(null, { task })).rejects.toThrow('Put {{messages}} in its request.body');
  });
});

test("a server's start-up is not the agent's time", async () => {
  let now = performance.now();
  using _clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  const { status, trace } = await httpTrial(({ response }) => response.end('done'), {
    onStart: () => (now += 1500),
  });
  expect(status).toBe('passed');
  expect(trace.time_seconds).toBe(0);
});

test("answer_from: model takes the turn's last reply, and never an earlier turn's", async () => {
  const version = { command: 'agent', answer_from: 'model' };
  const exec = async ({ env, stdin }) => (stdin === 'Go' ? `log: ${await askModel(env)}!` : 'done');
  expect((await fakeTrial({ version, exec })).trace.answer).toBe('done');
  const silent = await fakeTrial({ version, exec, task: { user: { replies: ['Again'] } } });
  expect(silent).toMatchObject({ status: 'failed', trace: { answer: '' } });
});
