import type { ServerResponse } from 'node:http';
import { LRUCache } from 'lru-cache';
import { writeEvents } from '../../../models/apis/events.ts';
import { API_SERVERS } from '../../../models/apis/servers.ts';
import { asObject, asText, errorIn } from '../../../models/apis/wire.ts';
import type { NativeRequest, NativeResponse } from '../../../models/types.ts';
import { tryParseJson } from '../../../schemas/json.ts';
import { hashBytes } from '../../../util/hash.ts';
import { send } from './http.ts';

const PING_MS = 15_000;
const MAX_ABANDONED = 64;

interface Call {
  answer: Promise<NativeResponse>;
  /** Whether it has had to queue, wait or be tried again. */
  progress: { delayed: boolean };
}

/** Never rejects: an error is an answer too. */
type Ask = (onDelay: () => void) => Promise<NativeResponse>;

/**
 * Gets replies to an agent that may tire of waiting. Its connection is kept alive meanwhile. If it hangs up and asks
 * the same again, it gets the answer to the first call, so that a slow provider adds no steps and no cost.
 */
export class Deliveries {
  /** By the hash of the request. */
  readonly #abandoned = new LRUCache<string, Call>({ max: MAX_ABANDONED });
  readonly #unanswered = new Set<Promise<NativeResponse>>();

  /** Whether the agent hung up, for good, on a call that the provider had held up. */
  async gaveUpOnProvider(): Promise<boolean> {
    const wasHeldUp = (): boolean => [...this.#abandoned.values()].some((call) => call.progress.delayed);
    if (!wasHeldUp()) await Promise.all(this.#unanswered);
    return wasHeldUp();
  }

  async deliver(response: ServerResponse, native: NativeRequest, bytes: Buffer, ask: Ask): Promise<void> {
    // Google's API has the model and the choice of streaming in the URL.
    const key = (): string => `${hashBytes(bytes)} ${response.req.url}`;
    const call = this.#reclaim(key) ?? start(ask);
    const pings = setInterval(() => ping(response, native), PING_MS);
    response.once('close', () => {
      clearInterval(pings);
      if (!response.writableEnded) this.#abandoned.set(key(), call);
    });
    this.#unanswered.add(call.answer);
    const answer = await call.answer;
    this.#unanswered.delete(call.answer);
    clearInterval(pings);
    if (response.destroyed) return;
    if (response.headersSent) finishLate(response, native, answer);
    else send(response, answer);
  }

  #reclaim(key: () => string): Call | undefined {
    if (this.#abandoned.size === 0) return undefined;
    const hash = key();
    const call = this.#abandoned.get(hash);
    this.#abandoned.delete(hash);
    return call;
  }
}

function start(ask: Ask): Call {
  const progress = { delayed: false };
  const answer = ask(() => {
    progress.delayed = true;
  });
  return { answer, progress };
}

function ping(response: ServerResponse, { api, body }: NativeRequest): void {
  const streamed = body.stream === true;
  if (!response.headersSent)
    response.writeHead(200, { 'content-type': streamed ? 'text/event-stream' : 'application/json' });
  response.write(streamed ? API_SERVERS[api].keepAlive : ' ');
}

/** The status has gone out as 200. */
function finishLate(
  response: ServerResponse,
  { api, body }: NativeRequest,
  { status, body: bytes }: NativeResponse,
): void {
  if (status === 200) {
    response.end(bytes);
  } else if (body.stream === true) {
    const error = errorIn(asObject(tryParseJson(bytes.toString()))) ?? {};
    const code = error.code === 'context_length_exceeded' ? error.code : undefined;
    response.end(writeEvents([API_SERVERS[api].errorEvent({ status, message: asText(error.message), code })]));
  } else {
    // Plain JSON has no way to take that back. An agent that asks again gets this answer, with its status.
    response.destroy();
  }
}
