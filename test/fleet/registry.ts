import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

const digestOf = (data) => `sha256:${createHash('sha256').update(data).digest('hex')}`;

/** An image registry on loopback: the push and pull calls of the OCI distribution API, behind a password. */
export async function startRegistry(username, password) {
  const stored = new Map();
  const uploads = new Map();
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const reply = (status, headers = {}, data = '') =>
      response.writeHead(status, { 'docker-distribution-api-version': 'registry/2.0', ...headers }).end(data);
    const refuse = (status, code, headers) =>
      reply(status, { 'content-type': 'application/json', ...headers }, JSON.stringify({ errors: [{ code }] }));
    if (request.headers.authorization !== `Basic ${btoa(`${username}:${password}`)}`) {
      return refuse(401, 'UNAUTHORIZED', { 'www-authenticate': 'Basic realm="test"' });
    }
    const { pathname, searchParams } = new URL(request.url, 'http://registry');
    const [, repository, kind, name] = /^\/v2\/(.+?)\/(blobs\/uploads|blobs|manifests)\/(.*)$/.exec(pathname) ?? [];
    if (!kind) return reply(200);

    if (kind === 'blobs/uploads') {
      const id = name || randomUUID();
      const data = Buffer.concat([uploads.get(id) ?? Buffer.alloc(0), body]);
      uploads.set(id, data);
      if (request.method !== 'PUT') {
        const range = `0-${Math.max(0, data.length - 1)}`;
        return reply(202, { location: `/v2/${repository}/blobs/uploads/${id}`, 'docker-upload-uuid': id, range });
      }
      if (searchParams.get('digest') !== digestOf(data)) return refuse(400, 'DIGEST_INVALID');
      stored.set(digestOf(data), { data, type: 'application/octet-stream' });
      return reply(201, { 'docker-content-digest': digestOf(data) });
    }
    if (request.method === 'PUT') {
      for (const key of [name, digestOf(body)]) stored.set(key, { data: body, type: request.headers['content-type'] });
      return reply(201, { 'docker-content-digest': digestOf(body), location: pathname });
    }
    const { data, type } = stored.get(name) ?? {};
    if (!data) return refuse(404, kind === 'blobs' ? 'BLOB_UNKNOWN' : 'MANIFEST_UNKNOWN');
    reply(200, { 'content-type': type, 'content-length': data.length, 'docker-content-digest': digestOf(data) }, data);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
    },
  };
}
