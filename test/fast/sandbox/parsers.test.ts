import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { demultiplexer } from '../../../core/sandbox/demultiplex.ts';
import { Link } from '../../../core/sandbox/link.ts';
import { Capture } from '../../../sandbox-images/supervisor/capture.ts';
import { encodeFrame, frameParser } from '../../../sandbox-images/supervisor/frames.ts';

const SEEDED = { seed: 20_270, numRuns: 300 };
const bytes = fc.uint8Array({ maxLength: 200, size: 'max' }).map((array) => Buffer.from(array));
const cuts = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });

/** Vitest compares buffers slowly, byte by byte. */
const hex = (data) => data.toString('hex');

function feedInPieces(feed, data, sizes) {
  for (let offset = 0, turn = 0; offset < data.length; turn++) {
    const size = sizes[turn % sizes.length];
    feed(data.subarray(offset, offset + size));
    offset += size;
  }
}

function dockerFrame(stream, data) {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(data.length, 4);
  return Buffer.concat([header, data]);
}

function demultiplex(data, sizes) {
  const streams = [[], []];
  feedInPieces(demultiplexer(...streams.map((chunks) => (chunk) => chunks.push(chunk))), data, sizes);
  return streams.map((chunks) => Buffer.concat(chunks));
}

/** A link whose sandbox has sent these bytes. */
function linkThatGot(data) {
  const stream = new PassThrough();
  stream.write = () => true;
  const link = new Link({ stream, splitOutput: demultiplexer }, { onNotice() {}, onLost() {} });
  link.addListener(() => {});
  stream.emit('data', dockerFrame(1, data));
  return link;
}

test("Docker's streams come apart rightly, however they are split", () => {
  const frames = fc.array(fc.tuple(fc.constantFrom(1, 2), bytes));
  const property = fc.property(frames, cuts, (sent, sizes) => {
    const expected = [1, 2].map((wanted) =>
      Buffer.concat(sent.filter(([id]) => id === wanted).map(([, data]) => data)),
    );
    expect(demultiplex(Buffer.concat(sent.map((frame) => dockerFrame(...frame))), sizes).map(hex)).toEqual(
      expected.map(hex),
    );
  });
  fc.assert(property, SEEDED);
});

test('a burst of one-byte frames does not overflow the stack', () => {
  const burst = Buffer.concat(Array(50_000).fill(dockerFrame(1, Buffer.from('x'))));
  expect(demultiplex(burst, [burst.length])[0].length).toBe(50_000);
});

test('a stream that is not multiplexed is refused', () => {
  expect(() => demultiplex(Buffer.from('HTTP/1.1 500'), [5])).toThrow('malformed');
});

test('frames survive any split', () => {
  const property = fc.property(
    fc.array(fc.tuple(fc.record({ text: fc.string({ unit: 'grapheme' }) }), bytes)),
    cuts,
    (sent, sizes) => {
      const received = [];
      const parse = frameParser(10_000, (header, body) => received.push([header, hex(body)]));
      feedInPieces(parse, Buffer.concat(sent.map((frame) => encodeFrame(...frame))), sizes);
      expect(received).toEqual(sent.map(([header, body]) => [header, hex(body)]));
    },
  );
  fc.assert(property, SEEDED);
});

test('damaged frames close the link with a fault at worst, and never throw into the worker', () => {
  const header = fc.record(
    {
      type: fc.constantFrom('reply', 'error', 'broken', 'disk', 'connection', 'channel', '__proto__'),
      id: fc.oneof(fc.nat(2), fc.jsonValue()),
      channel: fc.nat(1),
      listener: fc.nat(1),
      event: fc.constantFrom('data', 'taken', 'end', 'close', 'constructor'),
    },
    { requiredKeys: ['type', 'channel', 'event'] },
  );
  const piece = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(header, bytes).map((frame) => encodeFrame(...frame)) },
    bytes,
  );
  const opening = encodeFrame({ type: 'connection', listener: 0, channel: 0 });
  const property = fc.property(fc.array(piece), (pieces) => {
    const link = linkThatGot(Buffer.concat([opening, ...pieces]));
    if (link.closed.aborted) expect(link.closed.reason).toMatchObject({ name: 'Fault', remedy: 'retry' });
    link.close(new Error('done'));
  });
  fc.assert(property, SEEDED);
});

test('a frame that claims too much is refused from its first bytes', () => {
  const link = linkThatGot(Buffer.from([0, 0, 0, 2, 255, 255, 255, 255]));
  expect(link.closed.reason.message).toContain('claims 4294967297 bytes');
});

test('a connection that ignores back-pressure is cut off', () => {
  const data = encodeFrame({ type: 'channel', channel: 0, event: 'data' }, Buffer.alloc(65_536));
  const link = linkThatGot(
    Buffer.concat([encodeFrame({ type: 'connection', listener: 0, channel: 0 }), ...Array(20).fill(data)]),
  );
  expect(link.closed.reason.message).toContain('more than it may');
});

test('captured output is the start and the end of what was written', () => {
  const property = fc.property(bytes, cuts, fc.nat(120), (data, sizes, limit) => {
    const capture = new Capture(limit);
    feedInPieces((chunk) => capture.add(chunk), data, sizes);
    const ends = [data.subarray(0, Math.ceil(limit / 2)), data.subarray(data.length - Math.floor(limit / 2))];
    expect(hex(capture.bytes())).toBe(hex(data.length > limit ? Buffer.concat(ends) : data));
    expect(capture.truncated).toBe(data.length > limit);
  });
  fc.assert(property, SEEDED);
});
