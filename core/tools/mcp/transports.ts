import type { Socket } from 'node:net';
import { type Duplex, Transform } from 'node:stream';
import {
  type JSONRPCMessage,
  ReadBuffer,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { Agent, fetch } from 'undici';
import type { TrialService } from '../../sandbox/trial-services/types.ts';
import { mcpPortOf } from '../../schemas/services.ts';

const MAX_MESSAGE_MB = 16;
const MAX_LINES = 20_000;
/** Further calls wait for a free connection. */
const MAX_CONNECTIONS = 16;

/** How much a server has sent since it was last asked something. Past the limit, the service is failed. */
class Allowance {
  readonly #service: TrialService;
  #bytes = 0;
  #lines = 0;

  constructor(service: TrialService) {
    this.#service = service;
  }

  renew(): void {
    this.#bytes = 0;
    this.#lines = 0;
  }

  /** `isByLine` says that each line is parsed on its own, which costs far more than its bytes. */
  take(chunk: Buffer, isByLine: boolean): boolean {
    this.#bytes += chunk.length;
    if (isByLine) for (let at = chunk.indexOf('\n'); at >= 0; at = chunk.indexOf('\n', at + 1)) this.#lines += 1;
    if (this.#bytes <= MAX_MESSAGE_MB * 2 ** 20 && this.#lines <= MAX_LINES) return true;
    const limit = this.#lines > MAX_LINES ? `${MAX_LINES} lines` : `${MAX_MESSAGE_MB} MB`;
    this.#service.fail(`sent over ${limit} in answer to one MCP request.`).catch(() => {});
    return false;
  }
}

/** Reaches a service's MCP server through its supervisor. A URL that ends in /sse means the older HTTP transport. */
export function transportTo(service: TrialService): Transport {
  if (!mcpPortOf(service.service)) return new StreamTransport(service);
  const url = new URL(service.restored.mcp ?? '');
  // Servers that guard against DNS rebinding refuse any other name.
  url.hostname = 'localhost';
  const options = { fetch: fetchThrough(service) };
  return /\/sse\/?$/.test(url.pathname)
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options);
}

/** Every request goes to the service's port, wherever a redirect or an event points. */
function fetchThrough(service: TrialService): typeof globalThis.fetch {
  const allowance = new Allowance(service);
  const dispatcher = new Agent({
    connections: MAX_CONNECTIONS,
    bodyTimeout: 0,
    connect: (_options, done) =>
      void service.connectMcp().then(
        (connection) => done(null, connection as Socket),
        (error) => done(error, null),
      ),
  });
  service.closed.addEventListener('abort', () => void dispatcher.destroy());
  return async (url, init) => {
    if (init?.method === 'POST') allowance.renew();
    const response = await fetch(String(url), { ...(init as object), dispatcher });
    const isByLine = /event-stream/i.test(response.headers.get('content-type') ?? '');
    const meter = new Transform({
      transform: (chunk: Buffer, _encoding, done) =>
        done(allowance.take(chunk, isByLine) ? null : new Error('The reply is too large'), chunk),
    });
    const body = response.body?.pipeThrough(Transform.toWeb(meter)) as ReadableStream | undefined;
    return new Response(body, { status: response.status, headers: [...response.headers] });
  };
}

/** MCP's standard-streams transport. The SDK's own starts a process on this machine. */
class StreamTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #service: TrialService;
  readonly #allowance: Allowance;
  #connection: Duplex | undefined;

  constructor(service: TrialService) {
    this.#service = service;
    this.#allowance = new Allowance(service);
  }

  async start(): Promise<void> {
    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_MB * 2 ** 20 });
    const connection = await this.#service.connectMcp();
    this.#connection = connection;
    connection.on('data', (chunk: Buffer) => {
      if (!this.#allowance.take(chunk, true)) return void connection.pause();
      try {
        buffer.append(chunk);
        for (let message = buffer.readMessage(); message; message = buffer.readMessage()) this.onmessage?.(message);
      } catch {
        connection.pause();
        const problem = 'wrote JSON that is no MCP message to standard output. Write logs to standard error.';
        this.#service.fail(problem).catch(() => {});
      }
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if ('method' in message) this.#allowance.renew();
    this.#connection?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#connection?.destroy();
    this.onclose?.();
  }
}
