import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { createServer as createTlsServer, type TLSSocket, type Server as TlsServer } from 'node:tls';
import type { Role } from '../../../sandbox-images/supervisor/protocol.ts';
import { Fault } from '../../schemas/errors.ts';
import { portOf } from '../../schemas/routes.ts';
import type { Sandbox } from '../types.ts';
import type { Authority } from './authority.ts';

/** Some addresses that programs in a sandbox call, and the code in the worker that answers for them. */
export interface Site {
  /** As `URL.origin` writes them, such as `https://api.example.com` or `http://localhost:8080`. */
  origins: readonly string[];
  /** Whose commands are to trust the certificates. Default: `agent`. */
  trustedBy?: Role;
  /** For a site that few programs call. It slows no command's start, and leaves out an origin whose port is in use. */
  optional?: boolean;
  /** Returns false to leave the request to a site that was added later. It must not throw. */
  handle(request: IncomingMessage, response: ServerResponse, url: URL): boolean;
  /** A client broke off its TLS handshake, as one does that has a list of authorities of its own. */
  onUntrusted?(host: string): void;
  /** A client sent bytes that are not HTTP, or too many headers. */
  onMalformed?(reason: string): void;
}

let authority: Promise<Authority> | undefined;
const interceptors = new WeakMap<Sandbox, Interceptor>();

/** The process's one authority. It takes a moment to make, so a caller may ask for it while a sandbox starts. */
export function prepareAuthority(): Promise<Authority> {
  authority ??= import('./authority.ts').then(({ createAuthority }) => createAuthority());
  return authority;
}

/**
 * Makes the site's hosts resolve to the sandbox's loopback, and hands it each request to them until the result is
 * disposed of. TLS ends here in the worker. Commands that start afterwards trust the certificates, the agent's only
 * until `killAgent`.
 */
export async function intercept(sandbox: Sandbox, site: Site): Promise<Disposable> {
  const issuer = await prepareAuthority();
  const interceptor = interceptors.get(sandbox) ?? new Interceptor(sandbox, issuer);
  interceptors.set(sandbox, interceptor);
  return interceptor.add(site);
}

class Interceptor {
  readonly #sandbox: Sandbox;
  readonly #authority: Authority;
  #sites: Site[] = [];
  /** The scheme that each port speaks, and whether the sandbox could listen on it. */
  readonly #ports = new Map<number, { protocol: string; listening: Promise<boolean> }>();
  /** Hosts to which a client has sent a request, and so is known to trust. */
  readonly #trusted = new Set<string>();
  #http: Server | undefined;
  #tls: TlsServer | undefined;

  constructor(sandbox: Sandbox, authority: Authority) {
    this.#sandbox = sandbox;
    this.#authority = authority;
  }

  async add(site: Site): Promise<Disposable> {
    const urls = site.origins.map((origin) => new URL(origin));
    const hosts = [...new Set(urls.map(({ hostname }) => hostname))];
    const [listening] = await Promise.all([
      Promise.all(urls.map((url) => this.#listen(url))),
      this.#sandbox.redirectHosts(
        hosts,
        this.#authority.certificate,
        site.trustedBy ?? 'agent',
        site.optional ? 'lazy' : 'eager',
      ),
    ]);
    const blocked = urls[listening.indexOf(false)];
    if (blocked && !site.optional) {
      const message = `passk cannot answer for ${blocked.origin}, since port ${portOf(blocked)} is in use in the sandbox. Move the service or the set-up's server to another port.`;
      throw new Fault(message, { source: 'setup', remedy: 'give_up' });
    }
    this.#sites.push(site);
    return {
      [Symbol.dispose]: () => {
        this.#sites = this.#sites.filter((other) => other !== site);
      },
    };
  }

  async #listen(url: URL): Promise<boolean> {
    const { protocol } = url;
    const number = portOf(url);
    const accept = (connection: Duplex): void => {
      // Otherwise a handshake that the client breaks off would never be seen to end.
      connection.allowHalfOpen = false;
      (protocol === 'https:' ? this.#tlsServer() : this.#httpServer()).emit('connection', connection);
    };
    const port = this.#ports.get(number) ?? { protocol, listening: this.#sandbox.listenOn(number, accept) };
    this.#ports.set(number, port);
    return (await port.listening) && port.protocol === protocol;
  }

  #sitesAt(host: string): Site[] {
    return this.#sites.filter(({ origins }) => origins.some((origin) => new URL(origin).hostname === host));
  }

  #tlsServer(): TlsServer {
    this.#tls ??= createTlsServer({
      ca: [],
      ALPNProtocols: ['http/1.1'],
      SNICallback: (name, done) => {
        const host = name.toLowerCase();
        if (this.#sitesAt(host).length === 0) done(new Error('No such host'));
        else this.#authority.contextFor(host).then((context) => done(null, context), done);
      },
    })
      .on('secureConnection', (socket) => this.#httpServer().emit('connection', socket))
      .on('tlsClientError', (_error, socket) => {
        const host = `${socket.servername}`.toLowerCase();
        if (!this.#trusted.has(host)) for (const site of this.#sitesAt(host)) site.onUntrusted?.(host);
        socket.destroy();
      });
    return this.#tls;
  }

  #httpServer(): Server {
    this.#http ??= createServer({ keepAliveTimeout: 0 }, (request, response) => this.#dispatch(request, response)).on(
      'clientError',
      (error: NodeJS.ErrnoException, socket) => {
        if (!error.code?.startsWith('HPE_') || !socket.writable) return void socket.destroy();
        for (const site of this.#sites) site.onMalformed?.(error.message);
        const status = error.code === 'HPE_HEADER_OVERFLOW' ? 431 : 400;
        const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n`;
        socket.end(`${head}passk: ${error.message}\n`, () => socket.destroy());
      },
    );
    return this.#http;
  }

  #dispatch(request: IncomingMessage, response: ServerResponse): void {
    const protocol = (request.socket as TLSSocket).encrypted ? 'https:' : 'http:';
    const target = request.url ?? '';
    const url = URL.parse(target.startsWith('/') ? `${protocol}//${request.headers.host}${target}` : target);
    const isHandled =
      url && this.#sites.some((site) => site.origins.includes(url.origin) && site.handle(request, response, url));
    if (isHandled) this.#trusted.add(url.hostname);
    else response.writeHead(421, { 'content-type': 'text/plain' }).end('passk: Nothing answers here.\n');
  }
}
