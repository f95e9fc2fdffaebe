import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Site } from '../../sandbox/intercept/interceptor.ts';
import type { ToolSpec } from '../../schemas/tools.ts';
import { errorReply, type HttpReply } from '../../tools/routes/reply.ts';
import { type RoutedCall, Router } from '../../tools/routes/router.ts';
import { BodyReader } from '../own/gateway/body.ts';
import { Refusal } from '../own/gateway/http.ts';
import { isProviderOrigin } from '../own/gateway/provider-hosts.ts';
import type { Referee } from '../types.ts';
import { noteUntrusted } from './untrusted.ts';

const MAX_BODY_BYTES = 4 * 2 ** 20;

/** The real APIs' addresses, answered by the suite's tools and the task's recording. */
export function routesSite(referee: Referee, tools: readonly ToolSpec[], recordedOrigins: readonly string[]): Site {
  const router = new Router(tools);
  const bodies = new BodyReader(MAX_BODY_BYTES);

  async function read(request: IncomingMessage, url: URL): Promise<RoutedCall> {
    const head = { method: `${request.method}`, url, type: request.headers['content-type'] ?? '' };
    try {
      const call = await bodies.read(request, (body) => router.read({ ...head, body }));
      return { ...call, idempotencyKey: request.headersDistinct['idempotency-key']?.[0] };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { ...(await router.read({ ...head, body: Buffer.alloc(0) })), problem: error };
    }
  }

  async function answer(request: IncomingMessage, url: URL): Promise<HttpReply> {
    try {
      return await referee.callRoute(await read(request, url), { method: `${request.method}`, url: url.href });
    } catch (error) {
      referee.stop(error);
      return errorReply(400, 'passk: The trial has ended.');
    }
  }

  return {
    origins: [...new Set([...router.origins, ...recordedOrigins])],
    handle(request, response, url) {
      if (isProviderOrigin(url.origin) && !router.match(`${request.method}`, url)) return false;
      void answer(request, url).then((reply) => send(response, reply));
      return true;
    },
    onUntrusted: () => noteUntrusted(referee),
    onMalformed: (reason) => referee.noteOnce(`Refused a request that was not valid HTTP. ${reason}`),
  };
}

function send(response: ServerResponse, { status, headers, body }: HttpReply): void {
  response.writeHead(status, { ...headers, 'content-length': body.length }).end(body);
}
