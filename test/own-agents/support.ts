import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { Gateway } from '../../core/agents/own/gateway/gateway.ts';
import { createModels } from '../../core/models/models.ts';
import { freezePrices } from '../../core/models/prices.ts';
import { startProvider } from '../support/provider.ts';

export const PATHS = {
  'openai-chat': '/v1/chat/completions',
  'openai-responses': '/v1/responses',
  'anthropic-messages': '/v1/messages',
};

/**
 * A gateway on this machine's loopback, in front of a scripted provider, for tests of what goes over the wire. Its
 * referee sets no limits, and lists what passes. Trials with the real one are in trials.test.ts.
 */
export async function gatewayOn(script, version, tools = []) {
  const provider = await startProvider(script);
  const models = createModels(provider.env);
  const seen = { calls: [], asides: [], toolCalls: [], notes: [], stops: [] };
  const { signal } = new AbortController();
  const optionsFor = (model) => ({
    signal,
    retries: 0,
    price: freezePrices([model], {}, new Date('2025-11-06'))[model],
  });
  const referee = {
    signal,
    tools,
    note: (text) => seen.notes.push(text),
    stop: (reason) => seen.stops.push(reason),
    async callModel(call) {
      const response = await models.call(call, optionsFor(call.model));
      seen.calls.push({ ...call, response });
      return response;
    },
    async callAside(model, send) {
      const response = await send(models, optionsFor(model));
      seen.asides.push({ model, ...response });
      return response;
    },
    async callTool(name, args) {
      seen.toolCalls.push({ name, args });
      return { text: `ran ${name}`, isError: args.fail === true };
    },
  };

  const gateway = new Gateway(referee, { name: 'mine', ...version });
  const server = createServer({ noDelay: true }, (connection) => gateway.accept(connection));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(async () => {
    gateway.close();
    server.close();
    await Promise.all([models.close(), provider.close()]);
  });

  const { port } = server.address();
  const url = `http://127.0.0.1:${port}`;
  const post = (path, body, options) =>
    fetch(url + path, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body), ...options });
  return { provider, gateway, port, url, post, ...seen };
}

/** A request in each API, with one user message of this content. */
export function requestIn(api, content = 'Hello', fields = {}) {
  return {
    model: 'asked',
    [api === 'openai-responses' ? 'input' : 'messages']: [{ role: 'user', content }],
    ...fields,
  };
}
