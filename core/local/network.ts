import { randomInt } from 'node:crypto';
import { get, type RequestOptions } from 'node:http';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

export function answers(request: RequestOptions): Promise<boolean> {
  return new Promise((resolve) => {
    get({ host: LOOPBACK, ...request, agent: false, signal: AbortSignal.timeout(5000) }, (response) => {
      response.resume();
      resolve(response.statusCode === 200);
    }).on('error', () => resolve(false));
  });
}

/** Keeps the earlier port if it is free, so that clients can reconnect. A new port is below the ephemeral range. */
export async function choosePort(earlier: number | undefined): Promise<number> {
  const port = earlier ?? randomInt(10_000, 32_768);
  return (await isFree(port)) ? port : choosePort(undefined);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
