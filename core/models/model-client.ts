import { isObject, type JsonObject } from '../schemas/json.ts';
import { type ModelSettings, NO_USAGE } from '../schemas/model.ts';
import { type Adaptation, adaptationsFor } from './adaptations.ts';
import { asksForUsage, withoutUsageChunk } from './apis/chat/stream.ts';
import { isEventStream } from './apis/events.ts';
import { responses } from './apis/responses/client.ts';
import { asCount, asObject, asText, mergeFields, type Written } from './apis/wire.ts';
import { CHARACTERS_PER_TOKEN, estimateInputTokens, estimateOf, estimateOutputTokens } from './estimate.ts';
import { portable, withOwnNames } from './portable.ts';
import { meter } from './prices.ts';
import type { Provider } from './provider.ts';
import { registrationOf, splitModelName } from './providers.ts';
import { type Connection, send, type WireRequest } from './send.ts';
import { separateThinking } from './think-tags.ts';
import {
  type AsideCall,
  type AsideResponse,
  type CallOptions,
  type ModelCall,
  type ModelResponse,
  type NativeRequest,
  RequestRefused,
} from './types.ts';

const MAX_ADAPTATIONS_PER_CALL = 8;
const MAX_ADAPTATIONS_KEPT = 100;

/** A request before it is adapted, and how far passk may change it. */
interface Draft extends WireRequest {
  /** The fields that passk set in a request that an agent wrote for this very model. Undefined if all are passk's. */
  ownFields?: string[];
}

/** Calls one model, and remembers what its refusals have shown about it. */
export class ModelClient {
  readonly #connection: Connection;
  /** The APIs that the model is known to be served over. Translated requests use the first. */
  #providers: [Provider, ...Provider[]];
  /** By API and reasoning settings, because a model may refuse a field only while it is reasoning. */
  readonly #learned = new Map<string, Adaptation[]>();

  constructor(connection: Connection) {
    this.#connection = connection;
    const { provider, also } = registrationOf(connection.model);
    this.#providers = also ? [provider, also] : [provider];
  }

  async call(call: ModelCall, options: CallOptions): Promise<ModelResponse> {
    const { native } = call;
    const provider = this.#providers.find(({ api }) => api === native?.api);
    try {
      if (native && provider) return await this.#passThrough(provider, native, call, options);
      return await this.#translate(call, options);
    } catch (error) {
      if (!(error instanceof RequestRefused && error.kind === 'needs_responses' && error.api === 'openai-chat'))
        throw error;
      this.#providers = [responses];
      return this.#translate(call, options);
    }
  }

  callAside({ kind, native }: AsideCall, options: CallOptions): Promise<AsideResponse> {
    const { headers, body } = native;
    const provider = this.#providers.find(({ api }) => api === native.api) ?? this.#providers[0];
    if (kind === 'token-count') {
      const path = native.api === 'anthropic-messages' ? '/messages/count_tokens' : '/responses/input_tokens';
      return send(this.#connection, { provider, path, headers, body }, options, (reply, response) =>
        'input_tokens' in reply ? { native: response, raw_usage: null, usage: NO_USAGE, cost_usd: 0 } : undefined,
      );
    }
    return send(this.#connection, { provider, path: '/embeddings', headers, body }, options, (reply, response) => {
      if (!Array.isArray(reply.data)) return undefined;
      const input = asCount(asObject(reply.usage).prompt_tokens ?? asObject(reply.usage).total_tokens) ?? 0;
      const metered = {
        native: response,
        raw_usage: rawUsageOf(reply),
        ...meter([{ ...NO_USAGE, input }], options.price),
      };
      if (metered.usage) return metered;
      const tokens = Math.ceil(JSON.stringify(body.input ?? '').length / CHARACTERS_PER_TOKEN);
      return { ...metered, estimate: estimateOf(tokens, 0, options.price) };
    });
  }

  async #translate(call: ModelCall, options: CallOptions): Promise<ModelResponse> {
    const [provider] = this.#providers;
    const { request, settings = {} } = call;
    const {
      temperature = request.temperature,
      seed = request.seed,
      max_output_tokens = request.max_output_tokens,
    } = settings;
    const reasoning_effort = settings.reasoning_effort ?? request.reasoning_effort;
    const sent = portable({ ...request, temperature, seed, max_output_tokens, reasoning_effort });
    const body = provider.applySettings(provider.writeRequest(sent), sent);
    const { native: _native, reply, ...metered } = await this.#sendAdapted({ provider, body }, call, options);
    return { ...metered, reply: withOwnNames(reply, request) };
  }

  async #passThrough(
    provider: Provider,
    native: NativeRequest,
    call: ModelCall,
    options: CallOptions,
  ): Promise<ModelResponse> {
    const streamed = native.body.stream === true;
    const addsUsage = native.api === 'openai-chat' && streamed && !asksForUsage(native.body);
    const usageOption = addsUsage ? { stream_options: { include_usage: true } } : {};
    const body = mergeFields(provider.applySettings(native.body, call.settings ?? {}), usageOption);
    const swapped = native.body.model !== splitModelName(call.model).id && native.body.model !== call.model;
    const ownFields = swapped ? undefined : Object.keys(body).filter((field) => body[field] !== native.body[field]);

    const draft = { provider, headers: native.headers, body, ownFields };
    const { native: response, ...metered } = await this.#sendAdapted(draft, call, options);
    if (isEventStream(response.headers) !== streamed) return metered;
    return { ...metered, native: addsUsage ? { ...response, body: withoutUsageChunk(response.body) } : response };
  }

  /** Sends a request, and changes it for as long as a change can get round the provider's refusal. */
  async #sendAdapted(draft: Draft, call: ModelCall, options: CallOptions): Promise<ModelResponse & AsideResponse> {
    const { provider, ownFields } = draft;
    const { reasoning_effort, extra_body = {} } = call.settings ?? {};
    const key = JSON.stringify([provider.api, reasoning_effort, call.request.reasoning_effort, extra_body]);
    // These two are what versions are compared by, so no adaptation may take them away.
    const finish = (body: Written): Written =>
      mergeFields(provider.applySettings(body, { reasoning_effort }), extra_body);

    let { body } = draft;
    const used: Adaptation[] = [];
    const tryToApply = (adaptation: Adaptation): boolean => {
      const adapted = (ownFields?.includes(adaptation.field) ?? true) && adaptation.apply(body);
      if (!adapted || JSON.stringify(finish(adapted)) === JSON.stringify(finish(body))) return false;
      body = adapted;
      used.push(adaptation);
      return true;
    };
    for (const adaptation of this.#learned.get(key) ?? []) tryToApply(adaptation);

    for (let tries = 0; ; tries++) {
      try {
        const response = await this.#sendOnce({ ...draft, body: finish(body) }, call, options);
        this.#learn(key, used);
        const adaptations = used.map(
          ({ note }) => `${call.model} refuses the request as configured, so passk ${note}.`,
        );
        return adaptations.length === 0 ? response : { ...response, adaptations };
      } catch (error) {
        if (!(error instanceof RequestRefused)) throw error;
        if (tries < MAX_ADAPTATIONS_PER_CALL && adaptationsFor(error, body).some(tryToApply)) continue;
        error.causedByPassk = mayBeCausedByPassk(error, ownFields, call.settings);
        throw error;
      }
    }
  }

  /** Only changes that led to a reply are kept. Concurrent calls may have found the same ones. */
  #learn(key: string, used: Adaptation[]): void {
    const lasting = used.filter((adaptation) => adaptation.lasting);
    if (lasting.length === 0) return;
    this.#learned.set(key, [...new Set([...(this.#learned.get(key) ?? []), ...lasting])].slice(-MAX_ADAPTATIONS_KEPT));
  }

  #sendOnce(wire: WireRequest, { request }: ModelCall, options: CallOptions): Promise<ModelResponse & AsideResponse> {
    const { provider } = wire;
    return send(this.#connection, wire, options, (body, native) => {
      const read = provider.readReply(body);
      if (!read) return undefined;
      const reply = { ...read, parts: separateThinking(read.parts) };
      const answered_by = asText(body.model) || undefined;
      const metered = {
        reply,
        native,
        answered_by,
        raw_usage: rawUsageOf(body),
        ...meter(provider.readUsage(body), options.price),
      };
      if (metered.usage) return metered;
      return {
        ...metered,
        estimate: estimateOf(estimateInputTokens(request), estimateOutputTokens(read.parts), options.price),
      };
    });
  }
}

/** Without evidence that the agent's own request to its own model would be refused too, the agent is not blamed. */
function mayBeCausedByPassk(
  { kind, message }: RequestRefused,
  ownFields: string[] | undefined,
  settings: ModelSettings = {},
): boolean {
  if (kind === 'context_too_long' || kind === 'malformed_call' || kind === 'bad_conversation') return false;
  if (!ownFields || settings.extra_body || settings.reasoning_effort) return true;
  return ownFields.some((field) => message.includes(field));
}

function rawUsageOf({ usage }: JsonObject): JsonObject | null {
  return isObject(usage) ? usage : null;
}
