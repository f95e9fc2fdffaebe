import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { compileFunction } from 'node:vm';
import { FileRefused } from '../../core/sandbox/types.ts';
import { unpackFiles } from '../../core/util/archive.ts';
import { readFixtures } from '../../core/util/fixtures.ts';

/** The tools that a bundled tools.ts exports. They run in this process, and their parameters are JSON Schema. */
export function toolsIn(bundle) {
  const module = { exports: {} };
  compileFunction(String(bundle), ['module', 'exports', 'require'])(
    module,
    module.exports,
    createRequire(import.meta.url),
  );
  return module.exports.default;
}

/** A request as a program in a fake sandbox would make it. It can reach only the hosts that were redirected there. */
export async function fetchInside({ hosts, certificate, listeners }, address, { body, ...options } = {}) {
  const url = new URL(address);
  if (!hosts.includes(url.hostname)) throw new Error(`getaddrinfo ENOTFOUND ${url.hostname}`);
  const secure = url.protocol === 'https:';
  const port = await listeners.get(Number(url.port || (secure ? 443 : 80)))();
  const target = {
    host: '127.0.0.1',
    port,
    path: url.pathname + url.search,
    servername: url.hostname,
    ca: certificate,
  };
  const headers = { host: url.host, ...options.headers };
  const request = (secure ? https : http).request({
    ...target,
    agent: new (secure ? https : http).Agent({ keepAlive: true }),
    ...options,
    headers,
  });
  const [response] = await once(request.end(body), 'response');
  const reply = { status: response.statusCode, headers: response.headers, text: await text(response) };
  request.destroy();
  return reply;
}

/**
 * A sandbox in this process, with its workspace in the map `files`. It runs no program: `exec` stands in for every
 * command. That function gets the command's options `signal`, which fires when the agent is killed, and `redirected`,
 * for `fetchInside`. It returns
 * the standard output, or `{ exitCode, stdout, stderr }`. If it throws, the command exits with status 1.
 */
export function fakeSandbox(exec = () => '') {
  const files = new Map();
  const servers = [];
  const redirected = { hosts: [], certificate: undefined, listeners: new Map() };
  let marked = new Map();
  let running = new AbortController();
  let tools = {};
  let state = {};

  async function killAgent() {
    running.abort();
    running = new AbortController();
  }

  return {
    files,
    paths: { workspace: '/workspace', agent: '/agent', hidden: '/hidden' },
    services: [],
    broken: new AbortController().signal,
    async exec(options) {
      const { signal } = running;
      const killed = new Promise((resolve) => signal.addEventListener('abort', () => resolve({ exitCode: 137 })));
      const ran = (async () => exec({ ...options, signal, redirected }))().catch((error) => ({
        exitCode: 1,
        stderr: `${error}`,
      }));
      const ended = (await Promise.race([ran, killed])) ?? '';
      const { stdout = '', stderr = '', ...rest } = typeof ended === 'string' ? { stdout: ended } : ended;
      const output = { stdout: Buffer.from(stdout), stderr: Buffer.from(stderr) };
      return { exitCode: 0, truncated: false, timedOut: false, ...rest, ...output };
    },
    async awaitCore() {},
    whileQueued() {},
    async putFiles(place, entries) {
      for (const { type, path, data } of entries) if (place === 'workspace' && type === 'file') files.set(path, data);
    },
    async putFolder(place, folder, openBlob) {
      await this.putFiles(place, await unpackFiles(folder, openBlob));
    },
    async readFile(path, maxBytes) {
      const data = files.get(path);
      if (!data) throw new FileRefused(`ENOENT: no such file or directory, open '${path}'`);
      return { data: data.subarray(0, maxBytes), truncated: data.length > maxBytes };
    },
    async writeFile(path, data) {
      files.set(path, data);
    },
    async protectTests() {},
    async markWorkspace() {
      marked = new Map(files);
    },
    async changedFiles() {
      return [...files]
        .filter(([path, data]) => !marked.get(path)?.equals(data))
        .map(([path, data]) => ({
          path,
          change: marked.has(path) ? 'modified' : 'added',
          bytes: data.length,
          base64: data.toString('base64'),
        }));
    },
    killAgent,
    async loadTools(bundle, fixtures, openBlob) {
      tools = toolsIn(bundle);
      state = await readFixtures(fixtures, openBlob);
    },
    async callTool(name, args, approved) {
      try {
        return { outcome: 'ok', value: (await tools[name].run(structuredClone(args), { state, approved })) ?? null };
      } catch (error) {
        return { outcome: 'tool_error', message: error.message, status: error.status };
      }
    },
    toolState: async () => structuredClone(state),
    connect: (port) =>
      new Promise((resolve) => {
        const socket = connect(port, '127.0.0.1', () => resolve(socket)).on('error', () => resolve(undefined));
      }),
    async listen(onConnection) {
      const server = createServer({ noDelay: true }, onConnection);
      servers.push(server);
      await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
      return server.address().port;
    },
    async listenOn(port, onConnection) {
      redirected.listeners.set(port, () => this.listen(onConnection));
      return true;
    },
    async redirectHosts(hosts, certificate) {
      redirected.hosts.push(...hosts);
      redirected.certificate = certificate;
    },
    async [Symbol.asyncDispose]() {
      await killAgent();
      for (const server of servers) server.close();
    },
  };
}
