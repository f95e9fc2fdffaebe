import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import { tryParseJson } from '../core/schemas/json.ts';
import { watchStore } from './data/store-watch.ts';
import { renderPage } from './page.ts';
import { routesOf, type Sources } from './routes.ts';

export interface ViewerOptions extends Sources {
  /** 0 takes any free one. */
  port: number;
}

interface Reply {
  status: number;
  type: string;
  body: string;
}

/** A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for the sake of tunnels. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const MAX_BODY_KB = 64;

const HEADERS = {
  'cache-control': 'no-store',
  // The rest of the policy is in the page, where a file carries it too.
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** Serves on loopback until the process ends. Gives the page's URL. */
export async function startViewer(options: ViewerOptions): Promise<string> {
  const page = await renderPage();
  const routes = routesOf(options);
  const watched = watchStore(options.store);

  async function answer(request: IncomingMessage): Promise<Reply> {
    if (!LOOPBACK_HOST.test(request.headers.host ?? ''))
      return refusal(403, 'Open the viewer as 127.0.0.1 or localhost.');
    const { pathname, searchParams } = new URL(`http://localhost${request.url}`);
    const reads = request.method === 'GET' || request.method === 'HEAD';
    if (reads && pathname === '/') return { status: 200, type: 'text/html', body: page };
    const route = routes.get(`${reads ? 'GET' : request.method} ${pathname}`);
    if (!route) {
      return reads
        ? refusal(404, 'There is nothing at this address. The viewer is at /.')
        : refusal(405, 'Nothing can be written at this address.');
    }
    const refused = reads ? undefined : refusalOfWrite(request);
    if (refused) return refused;
    const body = reads ? undefined : tryParseJson(await text(request));
    const found = await watched(route(Object.fromEntries(searchParams), body));
    return { status: 200, type: 'application/json', body: JSON.stringify(found) };
  }

  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request).catch(failure);
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(options.port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

/** A browser sets Origin itself, and lets another origin send JSON only after a preflight, which is never granted. */
function refusalOfWrite({ headers }: IncomingMessage): Reply | undefined {
  if (headers.origin !== `http://${headers.host}`) return refusal(403, "Only the viewer's own page may write.");
  if (headers['content-type'] !== 'application/json') return refusal(415, 'Send application/json.');
  if (Number(headers['content-length']) <= MAX_BODY_KB * 1024) return undefined;
  return refusal(413, `Send at most ${MAX_BODY_KB} KB, with a Content-Length.`);
}

function failure(error: unknown): Reply {
  if (error instanceof z.ZodError) return refusal(400, `The request is not valid.\n${z.prettifyError(error)}`);
  if (error instanceof UsageError) return refusal(404, error.message);
  return refusal(500, `${messageOf(error)}\n\`passk doctor\` checks the services.`);
}

function refusal(status: number, body: string): Reply {
  return { status, type: 'text/plain', body };
}
