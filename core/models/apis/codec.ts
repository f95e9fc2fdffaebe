import type { JsonObject } from '../../schemas/json.ts';
import type { Api, MeteredReply, ModelReply, ModelRequest } from '../../schemas/model.ts';
import type { BilledUsage } from '../prices.ts';
import * as anthropicReply from './anthropic/reply.ts';
import * as anthropicRequest from './anthropic/request.ts';
import * as anthropicStream from './anthropic/stream.ts';
import * as chatReply from './chat/reply.ts';
import * as chatRequest from './chat/request.ts';
import * as chatStream from './chat/stream.ts';
import * as responsesReply from './responses/reply.ts';
import * as responsesRequest from './responses/request.ts';
import * as responsesStream from './responses/stream.ts';
import type { ApiError, OnLoss, Written } from './wire.ts';

/** One API's wire forms, to and from the neutral ones. */
export interface Codec {
  /** Below the provider's `/v1`. */
  path: string;
  readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest;
  /** Undefined where the body is no reply. */
  readReply(body: JsonObject): ModelReply | undefined;
  /** One entry for each pass that the provider bills. None where the reply does not say. */
  readUsage(body: JsonObject): BilledUsage[];
  /** `request` is the body that this answers. */
  writeReply(metered: MeteredReply, request: JsonObject): Written;
  writeError(error: ApiError): Written;
  /** The body that the reply would have had unstreamed. Undefined where the stream was cut. */
  joinEvents(events: JsonObject[]): JsonObject | undefined;
  splitReply(reply: Written, request: JsonObject): Written[];
  errorEvent(error: ApiError): Written;
}

export const CODECS: Record<Api, Codec> = {
  'openai-chat': { path: '/chat/completions', ...chatRequest, ...chatReply, ...chatStream },
  'openai-responses': { path: '/responses', ...responsesRequest, ...responsesReply, ...responsesStream },
  'anthropic-messages': { path: '/messages', ...anthropicRequest, ...anthropicReply, ...anthropicStream },
};
