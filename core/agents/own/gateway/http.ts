import type { IncomingMessage, ServerResponse } from 'node:http';
import { API_SERVERS } from '../../../models/apis/servers.ts';
import type { ApiError } from '../../../models/apis/wire.ts';
import type { NativeResponse } from '../../../models/types.ts';
import type { Api } from '../../../schemas/model.ts';

/** A request that the gateway refuses. The agent is told in its API's format, and the trace notes it. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A refusal that shows a set-up error: the agent is built on an API or a model that trials do not get. */
export class NotServed extends Refusal {
  readonly what: 'api' | 'model';

  constructor(what: 'api' | 'model', message: string, status = 400) {
    super(status, message);
    this.what = what;
  }
}

/** Keys, and the choice of an organisation or a project, are the worker's. */
const FORWARDED_HEADERS = ['anthropic-version', 'anthropic-beta', 'openai-beta'];

export function forwardedHeaders({ headers }: IncomingMessage): Record<string, string> {
  return Object.fromEntries(FORWARDED_HEADERS.flatMap((name) => (headers[name] ? [[name, `${headers[name]}`]] : [])));
}

export function jsonResponse(body: unknown, status = 200): NativeResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: Buffer.from(JSON.stringify(body)) };
}

export function errorResponse(api: Api, error: ApiError): NativeResponse {
  return jsonResponse(API_SERVERS[api].writeError(error), error.status);
}

export function send(response: ServerResponse, { status, headers, body }: NativeResponse): void {
  // The worker has done all the retrying that can help, and the SDKs' own would multiply it.
  const advice = status >= 400 && status !== 429 ? { 'x-should-retry': 'false' } : {};
  response.writeHead(status, { ...headers, ...advice, 'content-length': body.length }).end(body);
}
