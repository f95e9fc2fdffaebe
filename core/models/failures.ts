import { isObject, type JsonObject, tryParseJson } from '../schemas/json.ts';
import { clip } from '../util/text.ts';
import { asCount, asObject, asText } from './apis/wire.ts';
import type { Provider } from './providers.ts';
import type { NativeResponse } from './types.ts';

/**
 * Why one try gave no reply. `throttled` and `broken` can pass with time. `refused` is about this request's content,
 * `hopeless` about the account's limits for it, and `fatal` would meet every request.
 */
export type Failure =
  | { kind: 'throttled' | 'transient'; message: string; waitMs?: number }
  | { kind: 'fatal' | 'permanent'; message: string };

export type Refused = {
  kind: 'refused';
  message: string;
  contextTooLong: boolean;
  malformedCall: boolean;
  response: NativeResponse;
};

// Words are matched from the start of a message where they can be, since the rest may quote the agent's request.
const SPENT_CODES = /insufficient_quota|billing_|credit_balance|(spend|usage)_limit/;
const SPENT_WORDS = /^(your credit balance is too low|you have reached your specified .*usage limits)/i;
const BAD_KEY_CODES = /authentication_error|invalid_api_key/;
const BAD_KEY_WORDS = /^(api key not valid|(incorrect|invalid) api key)/i;
const NO_MODEL_WORDS = /^(invalid model|unknown model|model not (exist|found)|\S+ is not a valid model)/i;
const NO_ITEM_WORDS = /^(item|file|previous response|container)\b/i;
const RESPONSES_ONLY_WORDS =
  /(only supported in|use) \/?v1\/responses|^this is not a chat model|^the chatCompletion operation does not work/i;
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|maximum prompt length|input token count.*exceeds|string_above_max_length|reduce the length/i;

/** The error in a body or an event, where there is one. */
export function errorIn(body: JsonObject): JsonObject | undefined {
  const error = body.error ?? asObject(body.response).error ?? (body.type === 'error' ? body : undefined);
  if (!error) return undefined;
  return isObject(error) ? error : { message: String(error) };
}

/** `inner` is an error that came inside a 200. */
export function classify(provider: Provider, response: NativeResponse, inner?: JsonObject): Failure | Refused {
  const text = provider.redact(response.body.toString());
  const error = inner ?? readError(text);
  const said = clip(provider.redact(asText(error.message) || text).trim(), 600);
  const codes = [error.type, error.code, asObject(error.details).error_code].map(asText).join(' ');
  const status = inner ? statusOf(error, codes) : response.status;
  const message = `${inner ? 'an error inside its reply' : `HTTP ${status}`}${said && `: ${said}`}`;
  const fatal = (cause: string): Failure => ({ kind: 'fatal', message: `${cause} (${message})` });
  const refused = (contextTooLong: boolean): Refused => ({
    kind: 'refused',
    message: said || message,
    contextTooLong,
    malformedCall: codes.includes('tool_use_failed'),
    response: { ...response, body: Buffer.from(text) },
  });

  if (provider.name === 'openai' && asksForResponses(said)) return refused(false);
  if (status === 402 || SPENT_CODES.test(codes) || SPENT_WORDS.test(said)) {
    return fatal(`the quota or credit of the key in ${provider.keyVariable} is spent`);
  }
  // OpenRouter answers 403 to a request that its moderation flags, whatever the key.
  if (status === 403 && asObject(error.metadata).flagged_input !== undefined) return refused(false);
  if (status === 401 || status === 403 || BAD_KEY_CODES.test(codes) || BAD_KEY_WORDS.test(said)) {
    return fatal(`the provider refused the key in ${provider.keyVariable}`);
  }
  if ((status === 404 && !NO_ITEM_WORDS.test(said)) || codes.includes('model_not_found') || NO_MODEL_WORDS.test(said)) {
    return fatal(`the provider does not know this model; check its name, and ${provider.urlVariable}`);
  }
  if (status < 400 || status === 405 || status === 407) {
    return fatal(`no model API answers at ${provider.origin}; check ${provider.urlVariable} and any proxy`);
  }
  if (status === 429 && /^request too large/i.test(said)) return { kind: 'permanent', message };
  if (status === 429) return { kind: 'throttled', message, waitMs: requestedWait(response.headers) };
  if (status >= 500 || status === 408 || status === 409) {
    return { kind: 'transient', message, waitMs: requestedWait(response.headers) };
  }
  return refused(status === 413 || TOO_LONG.test(`${codes} ${said}`));
}

function readError(text: string): JsonObject {
  // Gemini wraps its error in a list.
  const body = asObject([tryParseJson(text)].flat()[0]);
  return errorIn(body) ?? body;
}

function statusOf(error: JsonObject, codes: string): number {
  if (/rate_limit|slow_down/.test(codes)) return 429;
  if (/invalid_request|invalid_prompt|context_length/.test(codes)) return 400;
  const stated = asCount(error.code) ?? 0;
  return stated >= 400 && stated < 600 ? stated : 500;
}

function requestedWait(headers: Record<string, string>): number | undefined {
  const after = headers['retry-after'] ?? '';
  const readings = [
    Number(headers['retry-after-ms']),
    after === '' ? Number.NaN : Number(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return readings.find(Number.isFinite);
}

/** The most output tokens that the model allows, where a refusal says that more were asked for. */
export function outputCapIn(refusal: string): number | undefined {
  const match =
    /max_tokens: \d+ > (\d+)|supports at most (\d+) completion tokens|range of max_tokens is \[1, (\d+)\]/.exec(
      refusal,
    );
  return match ? Number(match[1] ?? match[2] ?? match[3]) : undefined;
}

/** OpenAI serves some models only over Responses, and others only there once they are given tools. */
export function asksForResponses(refusal: string): boolean {
  return RESPONSES_ONLY_WORDS.test(refusal);
}
