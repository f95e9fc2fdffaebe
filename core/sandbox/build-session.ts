import { randomUUID } from 'node:crypto';
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Duplex } from 'node:stream';
import type Dockerode from 'dockerode';

/** gRPC replies by method: a five-byte frame header, and then the protobuf message. */
const REPLIES = new Map([
  // The status SERVING. The engine ends a session that fails this check.
  ['/grpc.health.v1.Health/Check', Buffer.from([0, 0, 0, 0, 2, 0x08, 1])],
  // No user name and no password, so the engine pulls anonymously.
  ['/moby.filesync.v1.Auth/Credentials', Buffer.from([0, 0, 0, 0, 0])],
]);
const GRPC_STATUS = { ok: 0, unimplemented: 12 };

/** BuildKit pulls a base image only for a build with a session: a connection on which it calls the client by gRPC. */
export async function openBuildSession(docker: Dockerode): Promise<Disposable & { id: string }> {
  const id = randomUUID();
  const request = {
    method: 'POST' as const,
    path: '/session',
    hijack: true,
    file: Buffer.alloc(0),
    headers: { Upgrade: 'h2c', 'X-Docker-Expose-Session-Uuid': id, 'X-Docker-Expose-Session-Name': 'passk' },
    statusCodes: { 200: true },
  };
  const socket = await new Promise<Duplex>((resolve, reject) => {
    docker.modem.dial(request, (error, result) => (error ? reject(error) : resolve(result as Duplex)));
  });
  // If the session breaks, the build that needed it reports the failure.
  socket.on('error', () => socket.destroy());
  createServer().on('stream', answer).emit('connection', socket);
  return { id, [Symbol.dispose]: () => socket.destroy() };
}

function answer(call: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
  const reply = REPLIES.get(headers[':path'] ?? '');
  const status = reply ? GRPC_STATUS.ok : GRPC_STATUS.unimplemented;
  call.on('error', () => call.destroy());
  call.on('wantTrailers', () => call.sendTrailers({ 'grpc-status': status }));
  call.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
  call.resume().end(reply);
}
