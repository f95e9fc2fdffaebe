import type { JsonObject } from '../../schemas/json.ts';
import type { MeteredReply, ModelRequest } from '../../schemas/model.ts';
import type { ApiError, OnLoss, Written } from './wire.ts';

/** The server half of a model API, which the gateway speaks to an agent. The client half is a `Provider`. */
export interface ApiServer {
  readRequest(body: JsonObject, onLoss: OnLoss): ModelRequest;
  /** `request` is the body that this reply answers. */
  writeReply(metered: MeteredReply, request: JsonObject): Written;
  /** Turns a written reply into the events of a stream. */
  splitReply(reply: Written, request: JsonObject): Written[];
  writeError(error: ApiError): Written;
  /** An error for a stream that has already started. */
  errorEvent(error: ApiError): Written;
  /** What keeps a stream open, and is ignored by the API's clients. */
  keepAlive: string;
  /** The reply to a request for a token count, where the API has one. */
  writeTokenCount?(tokens: number): Written;
}
