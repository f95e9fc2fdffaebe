import { messageOf } from '../schemas/errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../schemas/json.ts';
import type { Usage } from '../schemas/model.ts';
import { isEventStream, readEvents } from './apis/events.ts';
import { asObject, type Written } from './apis/wire.ts';
import type { Endpoint } from './endpoint.ts';
import { classify, type Failure } from './errors.ts';
import { CHARACTERS_PER_TOKEN } from './estimate.ts';
import type { Provider } from './provider.ts';
import { splitModelName } from './providers.ts';
import type { RateLimiter } from './rate-limiter.ts';
import { withRetries } from './retry.ts';
import type { Transport } from './transport.ts';
import { type CallOptions, type NativeResponse, RequestRefused } from './types.ts';

/** The way to reach one model. */
export interface Connection {
  /** PROVIDER/MODEL. */
  model: string;
  endpoint: Endpoint;
  transport: Transport;
  limiter: RateLimiter;
}

export interface WireRequest {
  provider: Provider;
  /** Replaces the provider's usual path. */
  path?: string;
  headers?: Record<string, string>;
  body: Written;
}

/** Sends one request, with rate limiting and retries. `read` returns undefined for a body that holds no reply. */
export function send<T extends { usage: Usage | null }>(
  { model, endpoint, transport, limiter }: Connection,
  { provider, path = provider.path, headers = {}, body }: WireRequest,
  options: CallOptions,
  read: (body: JsonObject, response: NativeResponse) => T | undefined,
): Promise<T> {
  const { origin } = endpoint;
  const outgoing = {
    origin,
    path: endpoint.pathTo(path),
    headers: mergeHeaders(endpoint.headers, headers),
    body: wellFormedJson({ ...body, model: splitModelName(model).id }),
  };

  function failureOf(error: JsonObject, response: NativeResponse): Failure {
    const failure = classify(error, response, endpoint);
    if (failure.kind !== 'refused') return failure;
    const redacted = { ...response, body: Buffer.from(endpoint.redact(response.body.toString())) };
    throw new RequestRefused(failure.message, { kind: failure.refusal, api: provider.api, response: redacted });
  }

  function outcomeOf(response: NativeResponse): { answer: T } | Failure {
    const text = new TextDecoder().decode(response.body);
    if (response.status >= 300) {
      // Gemini wraps its error in a list.
      const errorBody = asObject([tryParseJson(text)].flat()[0]);
      return failureOf(provider.readError(errorBody) ?? errorBody, response);
    }
    // The content type decides, because some servers ignore what the request says about streaming.
    const streamed = isEventStream(response.headers);
    const pieces = streamed ? readEvents(text) : [tryParseJson(text)].filter(isObject);
    const error = pieces?.map((piece) => provider.readError(piece)).find(Boolean);
    if (error) return failureOf(error, response);

    const whole = streamed ? pieces && provider.joinEvents(pieces) : pieces?.[0];
    if (!whole)
      return { kind: 'transient', message: streamed ? 'the stream ended early' : `${origin} did not answer in JSON` };
    const answer = read(whole, response);
    return answer ? { answer } : { kind: 'transient', message: `${origin} answered with no reply in it` };
  }

  async function tryOnce(): Promise<{ answer: T } | Failure> {
    let response: NativeResponse;
    try {
      response = await transport.post(outgoing, options.signal);
    } catch (error) {
      return { kind: 'transient', message: `the connection to ${origin} failed: ${endpoint.redact(messageOf(error))}` };
    }
    return outcomeOf(response);
  }

  return withRetries({ model, limiter, tokens: outgoing.body.length / CHARACTERS_PER_TOKEN, tryOnce }, options);
}

/** A beta header is a list, so the agent's is added to a configured one. */
function mergeHeaders(configured: Record<string, string>, agents: Record<string, string>): Record<string, string> {
  const added = Object.entries(agents).map(([name, value]) => [
    name,
    name.endsWith('-beta') && configured[name] ? `${configured[name]},${value}` : value,
  ]);
  return { ...configured, ...Object.fromEntries(added) };
}

/** Strict providers refuse a lone surrogate, such as the half of an emoji that a cut-off text ends with. */
function wellFormedJson(body: Written): string {
  const json = JSON.stringify(body);
  if (!json.includes('\\ud')) return json;
  return JSON.stringify(body, (_key, value: unknown) =>
    typeof value === 'string' ? Buffer.from(value).toString() : value,
  );
}
