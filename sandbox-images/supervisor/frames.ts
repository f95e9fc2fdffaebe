import type { Writable } from 'node:stream';
import { parseJson } from '../../core/schemas/exact-number.ts';

// A frame is the length of its JSON header, the length of its body, the header and the body.
const PREFIX_BYTES = 8;
export const NO_BYTES: Buffer = Buffer.alloc(0);

export type Send = (header: object, body?: Buffer) => void;

export function encodeFrame(header: object, body: Buffer = NO_BYTES): Buffer {
  return Buffer.concat(partsOfFrame(header, body));
}

/** Writes a frame without copying its body. The frames of one tick go in one write. */
export function writeFrame(stream: Writable, header: object, body: Buffer = NO_BYTES): void {
  stream.cork();
  for (const part of partsOfFrame(header, body)) stream.write(part);
  process.nextTick(() => stream.uncork());
}

function partsOfFrame(header: object, body: Buffer): Buffer[] {
  const json = Buffer.from(JSON.stringify(header));
  const prefix = Buffer.allocUnsafe(PREFIX_BYTES);
  prefix.writeUInt32BE(json.length, 0);
  prefix.writeUInt32BE(body.length, 4);
  return [prefix, json, body];
}

/**
 * Gives a function to feed a stream's chunks to, however they are split. It throws at a frame that is malformed or
 * over `maxBytes`, before any memory is set aside for it.
 */
export function frameParser(
  maxBytes: number,
  onFrame: (header: unknown, body: Buffer) => void,
): (chunk: Buffer) => void {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  let target = prefix;
  let filled = 0;

  return (chunk) => {
    let offset = 0;
    while (offset < chunk.length) {
      const copied = chunk.copy(target, filled, offset);
      offset += copied;
      filled += copied;
      if (filled < target.length) return;
      filled = 0;
      const headerBytes = prefix.readUInt32BE(0);
      if (target === prefix) {
        const frameBytes = headerBytes + prefix.readUInt32BE(4);
        if (headerBytes === 0 || frameBytes > maxBytes) throw new Error(`A frame claims ${frameBytes} bytes`);
        target = Buffer.allocUnsafe(frameBytes);
      } else {
        const frame = target;
        target = prefix;
        onFrame(parseJson(frame.toString('utf8', 0, headerBytes)), frame.subarray(headerBytes));
      }
    }
  };
}
