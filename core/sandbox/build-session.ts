import { randomUUID } from 'node:crypto';
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import { type Duplex, Readable } from 'node:stream';
import type Dockerode from 'dockerode';
import protobuf from 'protobufjs/minimal.js';

export interface BuildSession extends Disposable {
  id: string;
  /** The URL at which BuildKit fetches the build context from this session. */
  contextUrl: string;
}

/** The protobuf messages that answer each gRPC method. */
const REPLIES = new Map<string, (context: Buffer) => Iterable<Uint8Array>>([
  // The status SERVING. The engine ends a session that fails this check.
  ['/grpc.health.v1.Health/Check', () => [Buffer.from([0x08, 1])]],
  // No user name and no password, so the engine pulls anonymously.
  ['/moby.filesync.v1.Auth/Credentials', () => [Buffer.alloc(0)]],
  ['/moby.upload.v1.Upload/Pull', bytesMessages],
]);
const GRPC_STATUS = { ok: 0, unimplemented: 12 };
const CHUNK_BYTES = 2 ** 18;
const FIRST_FIELD_AS_BYTES = 0x0a;

/**
 * Opens a connection on which BuildKit calls the client by gRPC. BuildKit pulls a base image only for a build that has
 * one. The context goes this way too, because Docker 26 with the containerd image store cannot read it from a request.
 */
export async function openBuildSession(docker: Dockerode, context: Buffer): Promise<BuildSession> {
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
  createServer()
    .on('stream', (call, headers) => answer(call, headers, context))
    .emit('connection', socket);
  return { id, contextUrl: `http://buildkit-session/${id}`, [Symbol.dispose]: () => socket.destroy() };
}

function answer(call: ServerHttp2Stream, headers: IncomingHttpHeaders, context: Buffer): void {
  const reply = REPLIES.get(headers[':path'] ?? '');
  const status = reply ? GRPC_STATUS.ok : GRPC_STATUS.unimplemented;
  call.on('error', () => call.destroy());
  call.on('wantTrailers', () => call.sendTrailers({ 'grpc-status': status }));
  call.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
  Readable.from(reply?.(context) ?? [])
    .map(grpcFrame)
    .pipe(call.resume());
}

function* bytesMessages(data: Buffer): Generator<Uint8Array> {
  for (let start = 0; start < data.length; start += CHUNK_BYTES) {
    const chunk = data.subarray(start, start + CHUNK_BYTES);
    yield protobuf.Writer.create().uint32(FIRST_FIELD_AS_BYTES).bytes(chunk).finish();
  }
}

/** A byte that says "not compressed", the message's length, and the message. */
function grpcFrame(message: Uint8Array): Buffer {
  const header = Buffer.alloc(5);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}
