import type { JsonObject } from '../schemas/json.ts';
import { clip } from '../util/text.ts';
import { asCount, asObject, asText } from './apis/wire.ts';
import type { Endpoint } from './endpoint.ts';
import type { NativeResponse, RefusalKind } from './types.ts';

/**
 * Why one try gave no reply. `throttled` and `transient` failures may pass with time. A `permanent` one will not pass
 * for this request, and a `fatal` one would meet every request of the run.
 */
export type Failure =
  | { kind: 'throttled' | 'transient'; message: string; waitMs?: number }
  | { kind: 'fatal' | 'permanent'; message: string };

/** The provider refused the request for what is in it. */
interface Refused {
  kind: 'refused';
  refusal: RefusalKind;
  message: string;
}

type RunStopper = 'quota_spent' | 'bad_key' | 'no_workspace' | 'unknown_model' | 'not_an_api';

/** A rule matches an error that meets all of its conditions. */
interface Rule {
  is: RefusalKind | RunStopper | 'throttled' | 'transient' | 'permanent';
  /** Matched against the three digits of the HTTP status. */
  status?: RegExp;
  /** Matched against the error's type and codes. */
  code?: RegExp;
  message?: RegExp;
}

/**
 * All that passk knows about providers' errors. The first rule that matches decides. A message is matched from its
 * start where possible, because the rest may quote the agent's request.
 */
const RULES: Rule[] = [
  // OpenAI and Azure serve some models only over Responses, and others only there once they are given tools.
  {
    is: 'needs_responses',
    status: /^4/,
    message:
      /(only supported in|use) \/?v1\/responses|use the responses api|^this is not a chat model|^the chatCompletion operation does not work/i,
  },

  // The model wrote a tool call that the server could not parse: Groq and Gemini, then Ollama, then llama.cpp.
  { is: 'malformed_call', code: /tool_use_failed|output_parse_failed|malformed_function_call/ },
  { is: 'malformed_call', message: /^error parsing tool call/i },
  {
    is: 'malformed_call',
    status: /^5/,
    message: /error parsing tool call|tool call parsing failed|XML syntax error on line|^failed to parse (json|xml)/i,
  },
  {
    is: 'malformed_call',
    status: /^5/,
    message: /failed to parse (input at pos|tool call)|model produced output that does not match/i,
  },

  { is: 'quota_spent', status: /^402/ },
  { is: 'quota_spent', code: /insufficient_quota|billing_|credit_balance|(spend|usage)_limit/ },
  { is: 'quota_spent', message: /^(your credit balance is too low|you have reached your specified .*usage limits)/i },

  // OpenRouter answers 403 when its moderation flags a request, and 404 when no host supports one of its fields.
  { is: 'other', status: /^403/, code: /flagged_input/ },
  { is: 'other', status: /^404/, message: /^no endpoints found that (support|can handle)/i },
  { is: 'bad_key', status: /^40[13]/ },
  { is: 'bad_key', code: /authentication_error|invalid_api_key/ },
  { is: 'bad_key', message: /^(api key not valid|(incorrect|invalid) api key)/i },

  { is: 'no_workspace', status: /^400/, message: /^this api key is not scoped to a workspace/i },

  { is: 'bad_conversation', status: /^404/, message: /^(item|file|previous response|container)\b/i },
  { is: 'unknown_model', status: /^404/ },
  { is: 'unknown_model', code: /model_not_found/ },
  { is: 'unknown_model', message: /^(invalid model|unknown model|model not (exist|found)|\S+ is not a valid model)/i },
  { is: 'not_an_api', status: /^(3|405|407)/ },

  // One request is larger than the account's tokens per minute. OpenAI answers 429 and Groq 413.
  {
    is: 'permanent',
    status: /^4(13|29)/,
    message: /^request too large for|tokens per minute.*reduce your message size/i,
  },
  { is: 'throttled', status: /^429/ },

  // These also mention the context, though it is the output limit that is too high.
  {
    is: 'output_limit',
    status: /^4/,
    message:
      /max_(completion_|output_)?tokens\W{0,3}(\d+ > \d+|is too large|must be (less|at most|between)|(above|exceeds?) )|range of max_tokens|max_(completion_|output_)?tokens.{0,60}(less than or equal|above maximum)/i,
  },
  { is: 'context_too_long', code: /context_length_exceeded|exceed_context_size|string_above_max_length/ },
  { is: 'context_too_long', message: /ContextWindowExceeded|exceeds the (available |model's )?(maximum )?context/i },
  { is: 'transient', status: /^(5|408|409)/ },
  {
    is: 'context_too_long',
    message:
      /context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt|model) length|input token count.*exceeds|reduce the length/i,
  },
  // Anthropic's own size limit is the model's. Any other 413 comes from a proxy.
  { is: 'context_too_long', status: /^413/, code: /request_too_large/ },
  { is: 'permanent', status: /^413/ },

  { is: 'signed_reasoning', code: /invalid_encrypted_content/ },
  {
    is: 'signed_reasoning',
    message:
      /invalid \W?(signature|data)\W? in \W?(redacted_)?thinking|thinking\W? blocks? .{0,60}cannot be modified|thinking.{0,40}signature|(invalid|corrupted) thought signature|encrypted content .{0,80}(verified|decrypted)/i,
  },
  // Every provider refuses a tool call without its result, and a result without its call.
  {
    is: 'bad_conversation',
    message:
      /tool_use\W? ids were found without|unexpected \W?tool_use_id|must be (followed by tool messages|a response to a prece+ding)|no tool (call|output) found/i,
  },
];

const STOP_CAUSES: Record<RunStopper, (endpoint: Endpoint) => string> = {
  quota_spent: ({ keyVariable }) => `the quota or credit of the key in ${keyVariable} is spent`,
  bad_key: ({ keyVariable }) => `the provider refused the key in ${keyVariable}`,
  no_workspace: ({ keyVariable }) => `the key in ${keyVariable} needs a workspace; set ANTHROPIC_WORKSPACE_ID`,
  unknown_model: ({ urlVariable }) => `the provider does not know this model; check its name, and ${urlVariable}`,
  not_an_api: ({ origin, urlVariable }) => `no model API answers at ${origin}; check ${urlVariable} and any proxy`,
};

/** `error` was read from `response`, whose status is 200 if the error came inside a reply. */
export function classify(error: JsonObject, response: NativeResponse, endpoint: Endpoint): Failure | Refused {
  const metadata = asObject(error.metadata);
  // OpenRouter keeps the words of the host that it called in `raw`.
  const words = [error.message, metadata.raw].map(asText).filter(Boolean).join(': ') || response.body.toString();
  const said = clip(endpoint.redact(words).trim(), 600);
  const codes = [error.type, error.code, asObject(error.details).error_code, ...Object.keys(metadata)]
    .map(asText)
    .join(' ');
  const inReply = response.status < 300;
  const status = String(inReply ? impliedStatus(error, codes) : response.status);
  const message = `${inReply ? 'an error inside its reply' : `HTTP ${status}`}${said && `: ${said}`}`;

  const matches = (rule: Rule): boolean =>
    (rule.status?.test(status) ?? true) && (rule.code?.test(codes) ?? true) && (rule.message?.test(said) ?? true);
  const kind = RULES.find(matches)?.is ?? 'other';
  if (kind === 'throttled' || kind === 'transient') return { kind, message, waitMs: requestedWait(response.headers) };
  if (kind === 'permanent') return { kind, message };
  if (stopsRun(kind)) return { kind: 'fatal', message: `${STOP_CAUSES[kind](endpoint)} (${message})` };
  return { kind: 'refused', refusal: kind, message: said || message };
}

function stopsRun(kind: string): kind is RunStopper {
  return kind in STOP_CAUSES;
}

function impliedStatus(error: JsonObject, codes: string): number {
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
