import type { JsonObject } from '../schemas/json.ts';
import type { ModelReply, ModelRequest } from '../schemas/model.ts';
import type { Written } from './apis/wire.ts';
import type { BilledUsage } from './prices.ts';
import type { Environment } from './types.ts';

export type Settings = Pick<ModelRequest, 'temperature' | 'seed' | 'max_output_tokens' | 'reasoning_effort'>;

/**
 * The client half of a model API. It only translates: sending, retries, rate limits and prices are shared.
 * To add a provider, implement this in one file and register it in providers.ts.
 */
export interface Provider {
  /** The API's name. An agent's request in the same API is passed through, not translated. */
  api: string;
  /** The path below the base URL. */
  path: string;
  /** The headers that authenticate a request. `key` is empty where none is set. */
  authenticate(key: string, env: Environment): Record<string, string>;

  /** The request body, without the field `model`. The caller passes it through `applySettings`. */
  writeRequest(request: ModelRequest): Written;
  /** A copy of a request body with these settings in the API's own fields. */
  applySettings(body: Written, settings: Settings): Written;

  /** The body that a streamed reply would have had without streaming. Undefined if the stream ended early. */
  joinEvents(events: JsonObject[]): JsonObject | undefined;
  /** Undefined if the body holds no reply. */
  readReply(body: JsonObject): ModelReply | undefined;
  /** One entry for each pass that the provider bills, or none if the reply reports no usage. */
  readUsage(body: JsonObject): BilledUsage[];
  /** The `message`, `type` and `code` of the error in a body or a stream event. errors.ts classifies it. */
  readError(body: JsonObject): JsonObject | undefined;
}
