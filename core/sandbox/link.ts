import type { Duplex } from 'node:stream';
import { Capture } from '../../sandbox-images/supervisor/capture.ts';
import { Channel } from '../../sandbox-images/supervisor/channel.ts';
import { frameParser, writeFrame } from '../../sandbox-images/supervisor/frames.ts';
import {
  LEASE_MS,
  MAX_CONNECTIONS,
  MAX_FRAME_BYTES,
  type Methods,
  Refusal,
} from '../../sandbox-images/supervisor/protocol.ts';
import type { ServiceMethods } from '../../sandbox-images/supervisor/service/protocol.ts';
import { messageOf } from '../schemas/errors.ts';
import type { RunningContainer } from './backend.ts';
import { sandboxFault } from './docker-errors.ts';
import { type Message, messageSchema } from './messages.ts';

const KEPT_ERROR_BYTES = 2000;

type AllMethods = Methods & ServiceMethods;

export interface Answer {
  value: unknown;
  body: Buffer;
}

export type Notice = Extract<Message, { type: 'broken' | 'disk' | 'load' }>;

export interface LinkEvents {
  onNotice(notice: Notice): void;
  /** The stream ended, though the link was not closed. `stderr` is the end of the supervisor's error output. */
  onLost(stderr: string): void;
}

/** The worker's end of a sandbox's one stream: calls, their answers, and relayed connections. */
export class Link {
  readonly #closing = new AbortController();
  /** Fires with the reason that every call rejects with from then on. */
  readonly closed = this.#closing.signal;
  readonly #stream: Duplex;
  readonly #events: LinkEvents;
  readonly #waiting = new Map<number, { resolve(answer: Answer): void; reject(reason: unknown): void }>();
  readonly #listeners: ((connection: Duplex) => void)[] = [];
  readonly #channels = new Map<number, Channel>();
  readonly #renewal = setInterval(() => this.#send({ type: 'renew' }), LEASE_MS / 6).unref();
  #nextId = 0;

  constructor({ stream, splitOutput }: Pick<RunningContainer, 'stream' | 'splitOutput'>, events: LinkEvents) {
    this.#stream = stream;
    this.#events = events;
    const stderr = new Capture(KEPT_ERROR_BYTES);
    const parse = frameParser(MAX_FRAME_BYTES, (header, body) => this.#receive(messageSchema.parse(header), body));
    const feed = splitOutput(parse, (data) => stderr.add(data));
    stream.on('data', (chunk: Buffer) => {
      try {
        feed(chunk);
      } catch (error) {
        this.close(sandboxFault(`The sandbox sent a malformed message: ${messageOf(error)}`, 'retry', error));
      }
    });
    const onClose = (): void => {
      if (!this.closed.aborted) events.onLost(stderr.bytes().toString().trim());
    };
    stream.on('end', () => stream.destroy());
    if (stream.closed) queueMicrotask(onClose);
    else stream.on('close', onClose);
  }

  /** Rejects with a Refusal where the supervisor names one. */
  call<Method extends keyof AllMethods>(method: Method, params: AllMethods[Method], body?: Buffer): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.closed.throwIfAborted();
      const id = this.#nextId++;
      this.#send({ type: 'call', id, method, params }, body);
      this.#waiting.set(id, { resolve, reject });
    });
  }

  addListener(onConnection: (connection: Duplex) => void): number {
    return this.#listeners.push(onConnection) - 1;
  }

  /** Drops the stream, at which the supervisor exits. Only the first reason is kept. */
  close(reason: unknown): void {
    if (this.closed.aborted) return;
    clearInterval(this.#renewal);
    this.#stream.destroy();
    this.#closing.abort(reason);
    for (const { reject } of this.#waiting.values()) reject(reason);
    for (const channel of this.#channels.values()) channel.destroy();
    this.#waiting.clear();
  }

  #send(header: object, body?: Buffer): void {
    if (this.#stream.writable) writeFrame(this.#stream, header, body);
  }

  #receive(message: Message, body: Buffer): void {
    if (this.closed.aborted) return;
    if (message.type === 'reply' || message.type === 'error') this.#settle(message, body);
    else if (message.type === 'channel') this.#channels.get(message.channel)?.receive(message.event, body);
    else if (message.type === 'connection') this.#accept(message.listener, message.channel);
    else this.#events.onNotice(message);
  }

  #settle(message: Extract<Message, { type: 'reply' | 'error' }>, body: Buffer): void {
    const waiting = this.#waiting.get(message.id);
    if (!waiting) throw new Error('An answer to no call');
    this.#waiting.delete(message.id);
    if (message.type === 'reply') waiting.resolve({ value: message.value, body });
    else if (message.refusal) waiting.reject(new Refusal(message.refusal, message.message));
    else waiting.reject(sandboxFault(`The sandbox's supervisor failed: ${message.message}`));
  }

  #accept(listener: number, id: number): void {
    const onConnection = this.#listeners[listener];
    if (!onConnection || this.#channels.has(id)) throw new Error('A connection that nobody listens for');
    const channel = new Channel(id, (header, body) => this.#send(header, body));
    // The supervisor keeps to the limit, but this end of a connection can outlast its own.
    if (this.#channels.size >= 2 * MAX_CONNECTIONS) {
      channel.destroy();
      return;
    }
    this.#channels.set(id, channel);
    channel.on('close', () => this.#channels.delete(id)).on('error', () => channel.destroy());
    onConnection(channel);
  }
}
