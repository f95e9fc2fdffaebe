import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import type { TemporalConfig } from '../core/local/config.ts';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import type { Store } from '../core/store/store.ts';
import { createRunReader } from './data/runs.ts';
import { createTrialReader } from './data/trials.ts';
import { renderPage } from './page.ts';

export interface ViewerOptions {
  store: Store;
  /** 0 takes any free one. */
  port: number;
  /** Asked each time, since a local Temporal may start after the viewer. */
  findTemporal(): Promise<Pick<TemporalConfig, 'ui' | 'namespace'> | undefined>;
}

type Routes = Map<string, (query: unknown) => Promise<unknown>>;

interface Reply {
  status: number;
  type: string;
  body: string;
}

/** A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for the sake of tunnels. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const TRIAL_FRESH_MS = 2_000;

const HEADERS = {
  'cache-control': 'no-store',
  // The rest of the policy is in the page, where a file carries it too.
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

const wholeNumber = z.string().regex(/^\d+$/, 'Expected a whole number').transform(Number);
const listQuery = z.object({ limit: wholeNumber });
const runQuery = z.object({ run: z.string().min(1) });
const trialQuery = runQuery.extend({ task: z.string(), version: z.string(), trial: wholeNumber });

/** Serves on loopback until the process ends. Gives the page's URL. */
export async function startViewer(options: ViewerOptions): Promise<string> {
  const page = await renderPage();
  const routes = routesOf(options);
  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request, page, routes).catch(failure);
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(options.port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

function routesOf({ store, findTemporal }: ViewerOptions): Routes {
  const runs = createRunReader(store);
  const readTrial = createTrialReader(store, TRIAL_FRESH_MS);

  async function overview(query: unknown): Promise<unknown> {
    const found = (await runs.views(runQuery.parse(query).run)).overview;
    const temporal = found.report.status === 'complete' ? undefined : await findTemporal();
    if (!temporal?.ui) return found;
    const workflows = `${temporal.ui}/namespaces/${encodeURIComponent(temporal.namespace)}/workflows`;
    return { ...found, temporal_url: `${workflows}/${found.report.run_id}` };
  }

  return new Map([
    ['/api/overview', overview],
    ['/api/runs', (query) => runs.list(listQuery.parse(query).limit)],
    ['/api/matrix', async (query) => (await runs.views(runQuery.parse(query).run)).matrix],
    ['/api/trial', (query) => readTrial(trialQuery.parse(query))],
  ]);
}

async function answer(request: IncomingMessage, page: string, routes: Routes): Promise<Reply> {
  if (!LOOPBACK_HOST.test(request.headers.host ?? ''))
    return refusal(403, 'Open the viewer as 127.0.0.1 or localhost.');
  if (request.method !== 'GET' && request.method !== 'HEAD') return refusal(405, 'The viewer is read-only.');
  const { pathname, searchParams } = new URL(`http://localhost${request.url}`);
  if (pathname === '/') return { status: 200, type: 'text/html', body: page };
  const route = routes.get(pathname);
  if (!route) return refusal(404, 'There is nothing at this address. The viewer is at /.');
  return { status: 200, type: 'application/json', body: JSON.stringify(await route(Object.fromEntries(searchParams))) };
}

function failure(error: unknown): Reply {
  if (error instanceof z.ZodError) return refusal(400, `The address is incomplete.\n${z.prettifyError(error)}`);
  if (error instanceof UsageError) return refusal(404, error.message);
  return refusal(500, `${messageOf(error)}\n\`passk doctor\` checks the services.`);
}

function refusal(status: number, body: string): Reply {
  return { status, type: 'text/plain', body };
}
