import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import type { Environment, NativeResponse } from './types.ts';

export interface HttpRequest {
  origin: string;
  path: string;
  headers: Record<string, string>;
  body: string;
}

export interface Transport {
  /** Reads the whole response, whatever its status. */
  post(request: HttpRequest, signal: AbortSignal): Promise<NativeResponse>;
  close(): Promise<void>;
}

/** An unstreamed reply is silent until the model has finished. */
const SILENCE_MS = 15 * 60_000;
const OPTIONS = { headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS, maxResponseSize: 128 * 2 ** 20 };
const KEPT_HEADERS = ['content-type', 'retry-after', 'retry-after-ms', 'request-id', 'x-request-id'];
const LOOPBACK = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

export function createTransport(env: Environment): Transport {
  const direct = new Agent(OPTIONS);
  const httpProxy = env.http_proxy ?? env.HTTP_PROXY ?? '';
  const httpsProxy = env.https_proxy ?? env.HTTPS_PROXY ?? '';
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? '';
  let proxied: Dispatcher | undefined;

  function dispatcherFor(origin: string): Dispatcher {
    if (LOOPBACK.test(origin) || !(httpProxy || httpsProxy)) return direct;
    proxied ??= new EnvHttpProxyAgent({ ...OPTIONS, httpProxy, httpsProxy, noProxy });
    return proxied;
  }

  return {
    async post({ origin, path, headers, body }, signal) {
      const response = await dispatcherFor(origin).request({ origin, path, method: 'POST', headers, body, signal });
      const kept = KEPT_HEADERS.flatMap((name) =>
        response.headers[name] ? [[name, `${response.headers[name]}`]] : [],
      );
      const bytes = Buffer.from(await response.body.arrayBuffer());
      return { status: response.statusCode, headers: Object.fromEntries(kept), body: bytes };
    },
    async close() {
      await Promise.all([direct.destroy(), proxied?.destroy()]);
    },
  };
}
