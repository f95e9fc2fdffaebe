import { createServer } from 'node:http';
import { WIRES } from './provider-wires.ts';

export const DUMMY_KEY = 'sk-dummy-0123456789abcdef';
/** What a reply reports unless its script says otherwise. `input` includes `cache_read` and `cache_write`. */
const DEFAULT_USAGE = { input: 100, output: 10 };

/**
 * A scripted model provider on loopback. It speaks Chat Completions, Responses and Anthropic Messages, streamed or not,
 * to models named `openai/…`, `anthropic/…` and `local/…`, once `provider.env` is in the environment.
 *
 * `script`, which may be async, is given each request:
 *
 *   api, path, headers, body   as they arrived
 *   model      without its provider
 *   system     the system prompt, or ''
 *   prompt     the first user message's text; `prompts` has that of every user turn
 *   turn       how many model replies the conversation already holds
 *   results    the text of every tool result so far
 *   tools      the names of the tools on offer
 *
 * and answers with one of:
 *
 *   { text, calls: [{ name, arguments }], usage, finish }   all optional; `usage: null` reports none; `arguments` is a
 *                                       value or raw text; `finish` is 'length' or 'refusal'; on Responses a call may
 *                                       have a `namespace`, or `input` in place of `arguments`
 *   { status, headers, error }          `error` is a message, or the fields of the API's error object
 *   { error }                           the same inside a 200
 *   { cut: true }                       half a reply, then the connection drops
 *   { raw, status, headers }            these very bytes
 *
 * `provider.requests` lists what the script was given; `keepRequests: false` leaves it empty, for long runs.
 */
export async function startProvider(script, { keepRequests = true } = {}) {
  const requests = [];
  let serial = 0;

  async function serve(incoming, response) {
    const chunks = [];
    for await (const chunk of incoming) chunks.push(chunk);
    const path = incoming.url.split('?')[0];
    const wire = WIRES.find((candidate) => candidate.path === path);
    if (!wire) return send(response, 404, { error: { message: `No route ${path}` } });

    const body = JSON.parse(Buffer.concat(chunks).toString());
    const request = { api: wire.api, path, headers: incoming.headers, body, model: body.model, ...wire.read(body) };
    if (keepRequests) requests.push(request);
    answer(response, wire, request, await script(request), ++serial);
  }

  const server = createServer({ keepAliveTimeout: 60_000, requestTimeout: 0 }, (incoming, response) =>
    serve(incoming, response).catch((error) =>
      send(response, 400, { error: { message: `The script threw: ${error.stack}` } }),
    ),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}`;

  return {
    url,
    requests,
    env: {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: DUMMY_KEY,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      LOCAL_BASE_URL: `${url}/v1`,
      LOCAL_API_KEY: DUMMY_KEY,
    },
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

function answer(response, wire, request, play, serial) {
  const { status = 200, headers } = play;
  if (play.raw !== undefined) return response.writeHead(status, headers).end(play.raw);

  const streamed = request.body.stream === true && status === 200;
  const type = streamed ? 'text/event-stream' : 'application/json';
  let text = '';
  if (status !== 200 || play.error) {
    const error = wire.error(typeof play.error === 'object' ? play.error : { message: play.error ?? 'Scripted error' });
    text = streamed ? eventStream([{ type: 'error', ...error }]) : JSON.stringify(error);
  } else {
    const reply = wire.reply(completed(play, serial), request.body);
    text = streamed ? eventStream(wire.events(reply, request.body)) : JSON.stringify(reply);
  }

  response.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(text), ...headers });
  if (play.cut) response.write(text.slice(0, text.length / 2), () => response.destroy());
  else response.end(text);
}

function completed(play, serial) {
  const calls = (play.calls ?? []).map((call, index) => ({
    id: `call_${serial}_${index}`,
    ...call,
    arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments ?? {}),
  }));
  const usage =
    play.usage === null ? null : { cache_read: 0, cache_write: 0, reasoning: 0, ...DEFAULT_USAGE, ...play.usage };
  return { serial, text: play.text, finish: play.finish, calls, usage };
}

function eventStream(events) {
  return events
    .map((event) => {
      const name = event.type ? `event: ${event.type}\n` : '';
      return `${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;
    })
    .join('');
}

function send(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
