import type { JsonObject } from '../schemas/json.ts';
import type { Api, MeteredReply, ModelRequest, ModelSettings } from '../schemas/model.ts';
import type { RateLimit } from '../schemas/suite.ts';

export type Environment = Record<string, string | undefined>;

export interface ModelCall {
  /** PROVIDER/MODEL. */
  model: string;
  request: ModelRequest;
  settings?: ModelSettings;
  /** The request as an agent of the user's own wrote it. Where the provider speaks that API, this is what is sent. */
  native?: NativeRequest;
  /** Called when the call is queued, throttled or about to be tried again. */
  onDelay?: () => void;
}

export interface NativeRequest {
  api: Api;
  headers: Record<string, string>;
  body: JsonObject;
}

export interface NativeResponse {
  status: number;
  headers: Record<string, string>;
  body: Buffer;
}

export interface ModelResponse extends MeteredReply {
  /** The provider's own bytes, whole, where the call's `native` form was sent. */
  native?: NativeResponse;
}

/** A provider call that is no model turn. Its body's `model` is replaced. */
export interface AsideCall {
  /** PROVIDER/MODEL. */
  model: string;
  kind: 'embeddings' | 'token-count';
  native: NativeRequest;
}

export interface AsideResponse extends Omit<MeteredReply, 'reply'> {
  native: NativeResponse;
}

/** Divides a model's stated rate limit among the processes that call it. */
export interface SharedRates {
  take(model: string, whole: RateLimit): Promise<RateShare>;
  close(): Promise<void>;
}

/** This process's part of a rate limit, held for the length of one call. */
export interface RateShare extends Disposable {
  rateLimit: RateLimit;
}

export interface CallOptions {
  signal: AbortSignal;
  /** Further tries after a fault. Being throttled uses none. */
  retries: number;
  /** The model's entry in the run's frozen prices. */
  price: JsonObject | undefined;
  rateLimit?: RateLimit;
  /**
   * Takes time off the agent's clock, from `since` (a `performance.now()`) until the returned function is called:
   * queueing, back-off, and tries that failed.
   */
  pauseClock?: (since: number) => () => void;
}

/**
 * `malformed_call`: the model wrote a tool call that the server could not parse. `bad_conversation`: the request's
 * messages would be refused by any model. `other` is any refusal that the table in errors.ts does not know.
 */
export type RefusalKind =
  | 'context_too_long'
  | 'malformed_call'
  | 'bad_conversation'
  | 'needs_responses'
  | 'output_limit'
  | 'signed_reasoning'
  | 'other';

/** The provider refused this request for what is in it, so no retry can help. */
export class RequestRefused extends Error {
  override readonly name = 'RequestRefused';
  readonly kind: RefusalKind;
  /** The API that `response` is in. */
  readonly api: string;
  readonly response: NativeResponse;
  /** Whether passk's translation, its swap of the model or a setting that it added may be the cause. */
  causedByPassk = false;

  constructor(message: string, details: Pick<RequestRefused, 'kind' | 'api' | 'response'>) {
    super(message);
    this.kind = details.kind;
    this.api = details.api;
    this.response = details.response;
  }

  get contextTooLong(): boolean {
    return this.kind === 'context_too_long';
  }

  get malformedCall(): boolean {
    return this.kind === 'malformed_call';
  }
}

export interface Models {
  /** Throws a UsageError that names the variable, where the model's key or address is not set. Sends nothing. */
  check(model: string): void;
  /** Rejects with RequestRefused, with a Fault once retries are spent or cannot help, or with the signal's reason. */
  call(call: ModelCall, options: CallOptions): Promise<ModelResponse>;
  /** Rejects as `call` does. */
  callAside(call: AsideCall, options: CallOptions): Promise<AsideResponse>;
  close(): Promise<void>;
}
