const HEADER_BYTES = 8;
const STDOUT = 1;
/** The engine's own errors come as stream 3. */
const LAST_STREAM = 3;

/**
 * Gives a function to feed the chunks of an attached Docker stream to. It holds nothing back but a header, and throws
 * at a malformed one. dockerode's own recurses for each frame, and overflows the stack on a burst of small ones.
 */
export function demultiplexer(
  onStdout: (data: Buffer) => void,
  onStderr: (data: Buffer) => void,
): (chunk: Buffer) => void {
  const header = Buffer.alloc(HEADER_BYTES);
  let headerFilled = 0;
  let payloadLeft = 0;

  return (chunk) => {
    let offset = 0;
    while (offset < chunk.length) {
      if (payloadLeft > 0) {
        const data = chunk.subarray(offset, offset + payloadLeft);
        offset += data.length;
        payloadLeft -= data.length;
        (header[0] === STDOUT ? onStdout : onStderr)(data);
        continue;
      }
      const copied = chunk.copy(header, headerFilled, offset);
      offset += copied;
      headerFilled = (headerFilled + copied) % HEADER_BYTES;
      if (headerFilled > 0) return;
      if (header.readUInt32LE(0) > LAST_STREAM) throw new Error('The Docker stream is malformed');
      payloadLeft = header.readUInt32BE(4);
    }
  };
}
