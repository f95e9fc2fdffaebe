import { open, writeFile } from 'node:fs/promises';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { messageOf } from '../../schemas/errors.ts';
import { environment } from '../../util/context.ts';
import { type Download, describeDownload, keyOf, type Reply, sendReply } from './recording.ts';

const MAX_RECORDING_GB = 10;
const SILENCE_MS = 60_000;
const BAD_GATEWAY = 502;
/** These describe one connection. Conditional headers go too, since a later trial may lack the copy that they name. */
const DROPPED_HEADER = /^(connection|keep-alive|transfer-encoding|te|upgrade|expect|host|alt-svc|proxy-.*|if-.*)$/;

/** Fetches what a verifier asks for from the network, and writes each reply to a folder while it passes. */
export class Recorder implements AsyncDisposable {
  readonly #folder: string;
  readonly #dispatcher: Dispatcher;
  readonly #fetches = new Map<string, Promise<Reply>>();
  /** By key, why the latest try of a request got no answer from its server. */
  readonly #errors = new Map<string, string>();
  #bytes = 0;

  constructor(folder: string) {
    const env = environment();
    this.#folder = folder;
    this.#dispatcher = new EnvHttpProxyAgent({
      httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
      httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
      noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
  }

  /** A repeated request gets the first reply, as it will in a trial, unless that was a passing failure. */
  async answer(download: Download, response: ServerResponse): Promise<void> {
    const key = keyOf(download);
    const earlier = this.#fetches.get(key);
    const answering = async (): Promise<Reply> => {
      const reply = await earlier;
      if (!reply || reply.status >= 500 || reply.status === 429) return this.#fetch(key, download, response);
      await sendReply(this.#folder, key, reply, response);
      return reply;
    };
    const answered = answering();
    this.#fetches.set(key, answered);
    await answered;
  }

  /** Waits for the downloads that their client gave up on, since in a trial it may wait for them. */
  async finish(): Promise<{ replies: Record<string, Reply>; failures: string[] }> {
    const entries = await Promise.all([...this.#fetches].map(async ([key, reply]) => [key, await reply] as const));
    // Package managers probe for files that need not exist, so a 404 is no failure.
    const failures = entries
      .filter(([, { status }]) => status >= 400 && status !== 404)
      .map(([key, { request, status }]) => `${request}: ${this.#errors.get(key) ?? `status ${status}`}`);
    return { replies: Object.fromEntries(entries), failures };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#dispatcher.destroy();
    await Promise.allSettled(this.#fetches.values());
  }

  async #fetch(key: string, download: Download, response: ServerResponse): Promise<Reply> {
    const { method, url, body } = download;
    const request = describeDownload(download);
    this.#errors.delete(key);
    try {
      await using file = await open(join(this.#folder, key), 'w');
      const fetched = await this.#dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: forwarded(download.headers),
        body: body.length > 0 ? body : undefined,
      });
      const reply = { request, status: fetched.statusCode, headers: forwarded(fetched.headers) };
      response.writeHead(reply.status, reply.headers);
      for await (const chunk of fetched.body) {
        this.#bytes += chunk.length;
        if (this.#bytes > MAX_RECORDING_GB * 2 ** 30) throw new Error(`A recording holds ${MAX_RECORDING_GB} GB`);
        await file.appendFile(chunk);
        if (!response.write(chunk)) await drained(response);
      }
      response.end();
      return reply;
    } catch (error) {
      this.#errors.set(key, messageOf(error));
      await writeFile(join(this.#folder, key), '');
      if (response.headersSent) response.destroy();
      else response.writeHead(BAD_GATEWAY).end();
      return { request, status: BAD_GATEWAY, headers: {} };
    }
  }
}

function forwarded(headers: IncomingHttpHeaders): Reply['headers'] {
  const kept = Object.entries(headers).filter(([name, value]) => value !== undefined && !DROPPED_HEADER.test(name));
  return Object.fromEntries(kept) as Reply['headers'];
}

/** Resolves once the client can take more, or has gone. A pipelined response has no socket of its own to tell by. */
function drained(response: ServerResponse): Promise<void> {
  const { socket } = response.req;
  return new Promise((resolve) => {
    const done = (): void => {
      response.off('drain', done);
      socket.off('close', done);
      resolve();
    };
    response.on('drain', done);
    socket.on('close', done);
    if (socket.destroyed) done();
  });
}
