import { once } from 'node:events';
import { chmodSync, chownSync, readFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { buildImage } from '../../core/sandbox/build-image.ts';
import { packFiles } from '../../core/util/archive.ts';
import { folderOf, uniqueName } from '../support/cli.ts';
import { pidOf, shared } from './support.ts';

/** The published images' users, entry points and data folders, around the programs that the tests' services run. */
const RECIPES = {
  temporal: ['temporal', 'COPY program /usr/local/bin/temporal\nUSER 1000\nENTRYPOINT ["temporal"]'],
  silo: [
    'minio',
    'COPY program /usr/bin/silo\nCOPY entry /usr/bin/docker-entrypoint.sh\nVOLUME /data\n' +
      'ENTRYPOINT ["/usr/bin/docker-entrypoint.sh"]\nCMD ["silo"]',
  ],
  chainguard: [
    'minio',
    'COPY program /usr/bin/minio\nRUN install -d -o 65532 -g 65532 /data\nUSER 65532\nENTRYPOINT ["/usr/bin/minio"]',
  ],
};
const SILO_ENTRY = '#!/bin/sh\nif [ "$1" = server ]; then exec silo "$@"; fi\nexec "$@"\n';

export async function buildStandIn(docker, name) {
  const [service, steps] = RECIPES[name];
  const files = {
    Dockerfile: `FROM ${shared.default_image}\n${steps}`,
    entry: SILO_ENTRY,
    program: readFileSync(`/proc/${pidOf(process.env.PASSK_TEST_HOME, service)}/exe`),
  };
  const entries = Object.entries(files).map(([path, data]) => ({
    type: 'file',
    path,
    data: Buffer.from(data),
    executable: true,
  }));
  const tag = uniqueName(`${name}-stand-in`);
  await buildImage(docker, { context: await packFiles(entries), dockerfile: 'Dockerfile', tag });
  return tag;
}

/**
 * A socket for one user, in front of the tests' engine, which also plays the registries: no pull reaches the engine.
 * `published` maps a public image's name to the stand-in that a pull of it gives.
 */
export async function serveEngine(uid) {
  const socketPath = shared.docker_host.slice('unix://'.length);
  const published = new Map();
  const pulled = new Map();

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://engine');
    if (pathname.endsWith('/images/create')) {
      const name = [...published.keys()].find((image) => image.startsWith(searchParams.get('fromImage')));
      if (name) pulled.set(name, published.get(name));
      return response.writeHead(name ? 200 : 404).end(name ? '' : '{"message":"pull access denied"}');
    }
    const rename = (words) => [...pulled].reduce((result, [name, standIn]) => result.replace(name, standIn), words);
    const body = pathname.endsWith('/containers/create') ? rename(await text(request)) : undefined;
    const headers = { ...request.headers, ...(body && { 'content-length': Buffer.byteLength(body) }) };
    const sent = httpRequest({ socketPath, method: request.method, path: rename(request.url), headers }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.pipe(response);
    });
    sent.on('error', () => response.destroy());
    response.on('close', () => sent.destroy());
    if (body) sent.end(body);
    else request.pipe(sent);
  });
  server.on('upgrade', ({ method, url, headers }, client, head) => {
    const engine = connect({ path: socketPath, allowHalfOpen: true });
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    engine.write(`${method} ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    engine.write(head);
    client.on('error', () => engine.destroy()).pipe(engine);
    engine.on('error', () => client.destroy()).pipe(client);
  });

  const folder = folderOf();
  chownSync(folder, uid, uid);
  const socket = join(folder, 'docker.sock');
  await once(server.listen(socket), 'listening');
  chownSync(socket, uid, uid);
  chmodSync(socket, 0o600);
  return { host: `unix://${socket}`, published, pulled, close: () => server.close().closeAllConnections() };
}
