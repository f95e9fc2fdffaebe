import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import type { Role } from '../../../sandbox-images/supervisor/protocol.ts';
import { messageOf } from '../../schemas/errors.ts';
import { shellWord } from '../../util/shell.ts';
import { sandboxFault } from '../docker-errors.ts';
import type { Authority } from '../intercept/authority.ts';
import { prepareAuthority } from '../intercept/interceptor.ts';
import { CERTIFICATE_VARIABLES } from '../intercept/trust.ts';
import { FileRefused, type Sandbox } from '../types.ts';
import type { Answer } from './recording.ts';

const MAX_REQUEST_BYTES = 16 * 2 ** 20;
const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '0.0.0.0', '::1'];
/** Such an address means the sandbox. Passed on, it would mean the worker's machine. */
const LOOPBACK = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

/**
 * Calls `use` with the variables that send a command's HTTP and HTTPS requests to `answer`. It is a proxy, and not a
 * list of intercepted hosts, because nobody knows beforehand which hosts a verifier will call.
 */
export async function withProxy<T>(
  sandbox: Sandbox,
  as: Role,
  answer: Answer,
  use: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const authority = await prepareAuthority();
  const proxy = createProxy(authority, answer);
  try {
    const result = await use(await configure(sandbox, as, await sandbox.listen(proxy.accept), authority.certificate));
    if (proxy.errors.length > 0) throw sandboxFault(`A verifier's download broke: ${messageOf(proxy.errors[0])}`);
    return result;
  } finally {
    proxy.close();
  }
}

export function createProxy(
  authority: Authority,
  answer: Answer,
): { accept(connection: Duplex): void; close(): void; errors: unknown[] } {
  const errors: unknown[] = [];
  const connections = new Set<Duplex>();
  const tunnelOrigins = new WeakMap<Duplex, string>();
  let isOpen = true;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(`${tunnelOrigins.get(request.socket) ?? ''}${request.url}`);
    if (!url || !/^https?:$/.test(url.protocol) || LOOPBACK.test(url.hostname)) {
      return void response.writeHead(400).end('passk: The proxy serves only remote HTTP addresses.\n');
    }
    const body = await buffer(limited(request)).catch(() => undefined);
    if (body) await answer({ method: request.method ?? 'GET', url, headers: request.headers, body }, response);
    else response.destroy();
  }

  async function tunnel(request: IncomingMessage, socket: Duplex): Promise<void> {
    const { hostname, port } = new URL(`https://${request.url}`);
    // Some clients tunnel plain HTTP too.
    const isPlain = port === '80';
    const secureContext = isPlain ? undefined : await authority.contextFor(hostname);
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    const inner = secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    tunnelOrigins.set(inner, `${isPlain ? 'http' : 'https'}://${request.url}`);
    server.emit('connection', inner);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    handle(request, response).catch((error) => {
      errors.push(error);
      response.destroy();
    });
  }).on('connect', (request, socket) => void tunnel(request, socket).catch(() => socket.destroy()));

  return {
    errors,
    accept(connection) {
      if (!isOpen) return void connection.destroy();
      connection.allowHalfOpen = false;
      connections.add(connection.on('close', () => connections.delete(connection)).on('error', () => {}));
      server.emit('connection', connection);
    },
    close() {
      isOpen = false;
      for (const connection of connections) connection.destroy();
    },
  };
}

async function* limited(request: IncomingMessage): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes > MAX_REQUEST_BYTES) throw new Error('The request is too large');
    yield chunk;
  }
}

/** Writes the settings of the programs that take none from variables, and gives the variables. */
async function configure(
  sandbox: Sandbox,
  as: Role,
  port: number,
  certificate: string,
): Promise<Record<string, string>> {
  const folder = `/tmp/passk-proxy-${randomUUID()}`;
  const authorities = `${folder}/authorities.pem`;
  // Some of Debian's package lists expire after a week, and a recording has to outlast that.
  const apt = `Acquire::Check-Valid-Until "false";\nAcquire::https::CaInfo "${authorities}";\n`;
  const files = { 'authorities.pem': certificate, 'apt.conf': apt, wgetrc: `ca_certificate = ${authorities}\n` };
  const writes = Object.entries(files).map(([name, text]) => `printf %s ${shellWord(text)} > ${folder}/${name}`);
  const command = `PATH=/usr/bin:/bin:$PATH && mkdir ${folder} && ${writes.join(' && ')} || exit
    cat /etc/ssl/certs/ca-certificates.crt >> ${authorities}; cat /etc/hosts; exit 0`;
  const ran = await sandbox.exec({ command, as, timeoutSeconds: 60, maxOutputBytes: 65_536 });
  if (ran.exitCode !== 0) throw new FileRefused(`Its proxy's settings could not be written: ${ran.stderr}`);

  // The names of the task's services, and any that its image has added, stay local.
  const lines = ran.stdout.toString().replace(/#.*/g, '').split('\n');
  const localHosts = lines.flatMap((line) => line.trim().split(/\s+/).slice(1));
  const proxy = `http://127.0.0.1:${port}`;
  const proxies = {
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: [...new Set([...LOOPBACK_HOSTS, ...localHosts])].join(','),
  };
  return {
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toUpperCase(), value])),
    ...Object.fromEntries([...CERTIFICATE_VARIABLES, 'CARGO_HTTP_CAINFO'].map((name) => [name, authorities])),
    APT_CONFIG: `${folder}/apt.conf`,
    WGETRC: `${folder}/wgetrc`,
    NODE_USE_ENV_PROXY: '1',
    // What these ask depends on the date or on the agent's work, so no recording would hold it.
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    npm_config_update_notifier: 'false',
    npm_config_audit: 'false',
  };
}
