import { Duplex } from 'node:stream';
import type { Send } from './frames.ts';

export const CHANNEL_EVENTS = ['data', 'taken', 'end', 'close'] as const;

export interface ChannelMessage {
  type: 'channel';
  channel: number;
  event: (typeof CHANNEL_EVENTS)[number];
}

const PIECE_BYTES = 64 * 1024;
/** The most chunks that may be in flight, or waiting for a slow reader, in one direction. */
const WINDOW = 8;
/** Chunks are acknowledged in batches, so a short request and its reply need no `taken` message. */
const PIECES_PER_RECEIPT = WINDOW / 2;

/** One end of a connection that is relayed over the sandbox's stream. A slow reader holds up only its own writer. */
export class Channel extends Duplex {
  readonly #tell: (event: ChannelMessage['event'], body?: Buffer) => void;
  #piecesSent = 0;
  #piecesUnread = 0;
  #ended = false;
  #writing: { rest: Buffer; done: () => void } | undefined;

  constructor(channel: number, send: Send) {
    super();
    this.#tell = (event, body) => send({ type: 'channel', channel, event }, body);
  }

  /** Throws where the other end breaks the protocol. */
  receive(event: ChannelMessage['event'], body: Buffer): void {
    if (event === 'taken') {
      this.#piecesSent = Math.max(0, this.#piecesSent - PIECES_PER_RECEIPT);
      this.#sendPieces();
    } else if (event === 'close') {
      this.destroy();
    } else if (this.#ended || this.#piecesUnread >= WINDOW + Number(event === 'end') || body.length > PIECE_BYTES) {
      throw new Error('A relayed connection sent more than it may');
    } else if (event === 'end') {
      this.#ended = true;
      this.push(null);
    } else {
      this.#piecesUnread += 1;
      if (this.push(body)) this._read();
    }
  }

  override _read(): void {
    for (; this.#piecesUnread >= PIECES_PER_RECEIPT; this.#piecesUnread -= PIECES_PER_RECEIPT) this.#tell('taken');
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    this.#writing = { rest: chunk, done };
    this.#sendPieces();
  }

  override _final(done: () => void): void {
    this.#tell('end');
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    // After an orderly end in both directions, the other side may still have bytes to read, and closes by itself.
    if (!(this.#ended && this.writableFinished)) this.#tell('close');
    done(error);
  }

  #sendPieces(): void {
    const writing = this.#writing;
    if (!writing) return;
    for (; writing.rest.length > 0 && this.#piecesSent < WINDOW; this.#piecesSent += 1) {
      this.#tell('data', writing.rest.subarray(0, PIECE_BYTES));
      writing.rest = writing.rest.subarray(PIECE_BYTES);
    }
    if (writing.rest.length > 0) return;
    this.#writing = undefined;
    writing.done();
  }
}
