import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import type { Duplex } from 'node:stream';
import type { HttpRequest } from './request.ts';

export const MAX_REPLY_MB = 16;

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Why there is no reply: it was over the limit, it was not HTTP, or the connection ended before it did. */
export type NoReply = 'too_large' | 'not_http' | 'cut_off';

/** Sends one request over a connection to the agent's server, reads the whole reply, and closes the connection. */
export async function exchange(connection: Duplex, port: number, sent: HttpRequest): Promise<HttpReply | NoReply> {
  const { method, path, body } = sent;
  const headers = { host: `localhost:${port}`, ...sent.headers };
  const outgoing = request({ method, path, headers, createConnection: () => connection });
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // A reply that switches protocols gives neither a response nor an error, and only closes.
      outgoing.on('response', resolve).on('error', reject).on('close', reject).end(body);
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_REPLY_MB * 2 ** 20) return 'too_large';
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) };
  } catch (error) {
    return (error as NodeJS.ErrnoException | undefined)?.code?.startsWith('HPE_') ? 'not_http' : 'cut_off';
  } finally {
    connection.destroy();
  }
}
