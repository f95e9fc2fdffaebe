import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { Channel, type ChannelMessage } from './channel.ts';
import type { Send } from './frames.ts';
import { MAX_CONNECTIONS } from './protocol.ts';

/** Hands connections on the sandbox's loopback to the worker. */
export class Relay {
  readonly #send: Send;
  readonly #channels = new Map<number, Channel>();
  #nextChannel = 0;

  constructor(send: Send) {
    this.#send = send;
  }

  async listen(listener: number, port = 0): Promise<number | null> {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.#accept(listener, socket));
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return null;
      throw error;
    }
    // Failing to accept one connection is no reason to end the sandbox.
    server.on('error', () => {});
    return (server.address() as AddressInfo).port;
  }

  /** Hands the worker a connection to the port, if anything listens there. */
  async connect(listener: number, port: number): Promise<void> {
    for (const host of ['127.0.0.1', '::1']) {
      const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
      const connected = await once(socket, 'connect').catch(() => undefined);
      if (connected) return this.#accept(listener, socket);
    }
  }

  receive({ channel, event }: ChannelMessage, body: Buffer): void {
    this.#channels.get(channel)?.receive(event, body);
  }

  #accept(listener: number, socket: Socket): void {
    socket.on('error', () => socket.destroy());
    if (this.#channels.size >= MAX_CONNECTIONS) {
      socket.destroy();
      return;
    }
    const id = this.#nextChannel++;
    const channel = new Channel(id, this.#send);
    this.#channels.set(id, channel);
    this.#send({ type: 'connection', listener, channel: id });
    socket.pipe(channel).pipe(socket);
    socket.on('close', (failed) => {
      if (failed) channel.destroy();
    });
    channel.on('close', () => {
      this.#channels.delete(id);
      if (channel.writableFinished && channel.readableEnded) socket.destroySoon();
      else socket.destroy();
    });
  }
}
