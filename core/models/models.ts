import { Fault, messageOf } from '../schemas/errors.ts';
import { isObject, type JsonObject } from '../schemas/json.ts';
import { type Api, type ModelRequest, NO_USAGE } from '../schemas/model.ts';
import * as anthropic from './apis/anthropic/request.ts';
import * as chat from './apis/chat/request.ts';
import { asksForUsage, withoutUsageChunk } from './apis/chat/stream.ts';
import { CODECS } from './apis/codec.ts';
import { isEventStream } from './apis/events.ts';
import * as responses from './apis/responses/request.ts';
import { asCount, asObject, type Written } from './apis/wire.ts';
import { readBody } from './body.ts';
import { asksForResponses, type Failure, outputCapIn } from './failures.ts';
import { portable, withOwnNames } from './portable.ts';
import { meter } from './prices.ts';
import { apisOf, chatLimitFieldOf, findProvider, type Provider, splitModelName } from './providers.ts';
import { RateLimiter } from './rate-limiter.ts';
import { withRetries } from './retry.ts';
import { createTransport, type Transport } from './transport.ts';
import {
  type AsideCall,
  type AsideResponse,
  type CallOptions,
  type Environment,
  type ModelCall,
  type ModelResponse,
  type Models,
  type NativeRequest,
  type NativeResponse,
  RequestRefused,
} from './types.ts';

/** What this worker knows of one model. */
interface Route {
  model: string;
  provider: Provider;
  transport: Transport;
  limiter: RateLimiter;
  /** The most output tokens that it allows, once a refusal has said. */
  outputCap?: number;
  /** The API for requests in neutral form, once a refusal has asked for another than the usual. */
  api?: Api;
}

interface WireRequest {
  api: Api;
  endpoint?: string;
  headers?: Record<string, string>;
  body: Written;
}

const CHARACTERS_PER_TOKEN = 4;

export function createModels(env: Environment): Models {
  const transport = createTransport(env);
  const routes = new Map<string, Route>();

  function routeTo(model: string): Route {
    try {
      const route = routes.get(model) ?? {
        model,
        provider: findProvider(model, env),
        transport,
        limiter: new RateLimiter(),
      };
      routes.set(model, route);
      return route;
    } catch (error) {
      // A standing worker can lack a variable that the command which started the run had.
      throw new Fault(messageOf(error), { source: 'provider', remedy: 'stop_run' });
    }
  }

  return {
    check: (model) => void findProvider(model, env),
    call: async (call, options) => callModel(routeTo(call.model), call, options),
    callAside: async (call, options) => callAside(routeTo(call.model), call, options),
    close: () => transport.close(),
  };
}

async function callModel(
  route: Route,
  { request, native, onDelay }: ModelCall,
  given: CallOptions,
): Promise<ModelResponse> {
  const pauseClock = (since: number): (() => void) => {
    onDelay?.();
    return given.pauseClock?.(since) ?? (() => {});
  };
  const options = { ...given, pauseClock };
  if (native && apisOf(route.model).includes(native.api)) {
    try {
      return await callNative(route, native, options);
    } catch (error) {
      if (!turnsToResponses(route, error)) throw error;
    }
  }
  return callNeutral(route, request, options);
}

/** Whether this is a refusal that Responses would not give. The route then keeps to that API. */
function turnsToResponses(route: Route, error: unknown): boolean {
  const asked = error instanceof RequestRefused && error.api === 'openai-chat' && asksForResponses(error.message);
  if (!asked || !apisOf(route.model).includes('openai-responses')) return false;
  route.api = 'openai-responses';
  return true;
}

async function callNative(route: Route, native: NativeRequest, options: CallOptions): Promise<ModelResponse> {
  const { api, body } = native;
  const streamed = body.stream === true;
  const addsUsage = api === 'openai-chat' && streamed && !asksForUsage(body);
  const withUsage = addsUsage
    ? { ...body, stream_options: { ...asObject(body.stream_options), include_usage: true } }
    : body;
  const { native: response, ...metered } = await converse(route, { ...native, body: withUsage }, options);

  if (isEventStream(response.headers) !== streamed) return metered;
  return { ...metered, native: addsUsage ? { ...response, body: withoutUsageChunk(response.body) } : response };
}

async function callNeutral(route: Route, request: ModelRequest, options: CallOptions): Promise<ModelResponse> {
  const api = route.api ?? apisOf(route.model)[0];
  const asked = request.max_output_tokens ?? (api === 'anthropic-messages' ? anthropic.DEFAULT_MAX_TOKENS : undefined);
  const limit = asked && Math.min(asked, route.outputCap ?? asked);
  const body = writeRequest(api, route.model, portable({ ...request, max_output_tokens: limit }));
  try {
    const { native: _native, reply, ...metered } = await converse(route, { api, body }, options);
    return { ...metered, reply: withOwnNames(reply, request) };
  } catch (error) {
    if (turnsToResponses(route, error)) return callNeutral(route, request, options);
    // A limit that was meant for another model is no reason to fail a trial.
    const cap = error instanceof RequestRefused ? outputCapIn(error.message) : undefined;
    if (!cap || !limit || cap >= limit) throw error;
    route.outputCap = cap;
    return callNeutral(route, request, options);
  }
}

function writeRequest(api: Api, model: string, request: ModelRequest): Written {
  if (api === 'openai-chat') return chat.writeRequest(request, chatLimitFieldOf(model));
  return api === 'openai-responses' ? responses.writeRequest(request) : anthropic.writeRequest(request);
}

function converse(route: Route, wire: WireRequest, options: CallOptions): Promise<ModelResponse & AsideResponse> {
  const codec = CODECS[wire.api];
  return send(route, wire, options, (body, native) => {
    const reply = codec.readReply(body);
    return reply && { reply, native, raw_usage: rawUsageOf(body), ...meter(codec.readUsage(body), options.price) };
  });
}

function callAside(route: Route, { kind, native }: AsideCall, options: CallOptions): Promise<AsideResponse> {
  if (kind === 'token-count') {
    const endpoint = native.api === 'anthropic-messages' ? '/messages/count_tokens' : '/responses/input_tokens';
    return send(route, { ...native, endpoint }, options, (body, response) =>
      'input_tokens' in body ? { native: response, raw_usage: null, usage: NO_USAGE, cost_usd: 0 } : undefined,
    );
  }
  return send(route, { ...native, endpoint: '/embeddings' }, options, (body, response) => {
    if (!Array.isArray(body.data)) return undefined;
    const input = asCount(asObject(body.usage).prompt_tokens ?? asObject(body.usage).total_tokens);
    const passes = input === undefined ? [] : [{ ...NO_USAGE, input }];
    return { native: response, raw_usage: rawUsageOf(body), ...meter(passes, options.price) };
  });
}

function rawUsageOf({ usage }: JsonObject): JsonObject | null {
  return isObject(usage) ? usage : null;
}

/** `read` gives undefined for a body that is not what was asked for. */
function send<T extends AsideResponse>(
  { model, provider, transport, limiter }: Route,
  { api, endpoint = CODECS[api].path, headers, body }: WireRequest,
  options: CallOptions,
  read: (body: JsonObject, response: NativeResponse) => T | undefined,
): Promise<T> {
  const outgoing = {
    origin: provider.origin,
    path: provider.pathTo(endpoint),
    headers: { ...provider.headers, ...headers },
    body: JSON.stringify({ ...body, model: splitModelName(model).id }),
  };

  async function tryOnce(): Promise<{ answer: T } | Failure> {
    let response: NativeResponse;
    try {
      response = await transport.post(outgoing, options.signal);
    } catch (error) {
      const cause = provider.redact(messageOf(error));
      return { kind: 'transient', message: `the connection to ${provider.origin} failed: ${cause}` };
    }
    const whole = readBody(provider, api, response);
    if ('kind' in whole && whole.kind === 'refused') throw new RequestRefused(whole.message, { ...whole, api });
    if (!('body' in whole)) return whole;
    const answer = read(whole.body, response);
    return answer ? { answer } : { kind: 'transient', message: `${provider.origin} answered with no reply in it` };
  }

  const tokens = outgoing.body.length / CHARACTERS_PER_TOKEN;
  return withRetries({ model, limiter, tokens, tryOnce }, options);
}
