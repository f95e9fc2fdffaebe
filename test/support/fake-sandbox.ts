import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { compileFunction } from 'node:vm';
import { FileRefused } from '../../core/sandbox/types.ts';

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

/**
 * A sandbox in this process, with its workspace in the map `files`. It runs no program: `exec` stands in for every
 * command. That function gets the command's options and `signal`, which fires when the agent is killed. It returns
 * the standard output, or `{ exitCode, stdout, stderr }`. If it throws, the command exits with status 1.
 */
export function fakeSandbox(exec = () => '') {
  const files = new Map();
  const servers = [];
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
      const ran = (async () => exec({ ...options, signal }))().catch((error) => ({ exitCode: 1, stderr: `${error}` }));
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
    async loadTools(bundle, fixtures) {
      tools = toolsIn(bundle);
      state = structuredClone(fixtures);
    },
    async callTool(name, args) {
      try {
        return { outcome: 'ok', value: (await tools[name].run(structuredClone(args), { state })) ?? null };
      } catch (error) {
        return { outcome: 'tool_error', message: error.message };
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
    async [Symbol.asyncDispose]() {
      await killAgent();
      for (const server of servers) server.close();
    },
  };
}
