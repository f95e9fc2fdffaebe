import type { IncomingMessage } from 'node:http';
import { type Json, tryParseJson } from '../../../schemas/json.ts';
import { Refusal } from './http.ts';

const MB = 2 ** 20;
/** The most that any of the providers takes. */
export const MAX_BODY_BYTES = 32 * MB;
const MAX_BYTES_HELD = 96 * MB;
export const MAX_DEPTH = 200;
export const MAX_VALUES = 500_000;

/** Reads one trial's request bodies, within a bound for each and for all that are held at once. */
export class BodyReader {
  readonly #maxBytes: number;
  #held = 0;

  constructor(maxBytes = MAX_BODY_BYTES) {
    this.#maxBytes = maxBytes;
  }

  /** The bytes count as held until `use` has settled. */
  async read<T>(request: IncomingMessage, use: (body: Buffer) => Promise<T>): Promise<T> {
    if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
      throw new Refusal(415, 'A compressed request is not read. Turn off request compression in the agent.');
    }
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      await new Promise((resolve, reject) => {
        const take = (chunk: Buffer): void => {
          chunks.push(chunk);
          size += chunk.length;
          this.#held += chunk.length;
          if (size <= this.#maxBytes && this.#held <= MAX_BYTES_HELD) return;
          // The rest is read and dropped, or the agent would never get to hear the refusal.
          request.off('data', take);
          reject(refusalOfSize(size, this.#maxBytes));
        };
        request.on('data', take).on('end', resolve);
        request.on('error', () => reject(new Refusal(400, 'A request was cut short.')));
      });
      return await use(Buffer.concat(chunks.splice(0)));
    } finally {
      chunks.length = 0;
      this.#held -= size;
    }
  }
}

function refusalOfSize(size: number, maxBytes: number): Refusal {
  return size > maxBytes
    ? new Refusal(413, `A request may hold at most ${maxBytes / MB} MB.`)
    : new Refusal(429, `The requests under way may hold at most ${MAX_BYTES_HELD / MB} MB together.`);
}

export function parseBody(body: Buffer): Json {
  const text = body.toString();
  const excess = excessOf(text);
  if (excess === 'depth') throw new Refusal(400, `A request may nest ${MAX_DEPTH} deep at most.`);
  if (excess === 'values') throw new Refusal(413, `A request may hold at most ${MAX_VALUES} JSON values.`);
  const value = tryParseJson(text);
  if (value === undefined) throw new Refusal(400, 'A request was not valid JSON.');
  return value;
}

/** JSON of a few megabytes can overflow the stack or fill the heap, so its shape is measured before it is parsed. */
export function excessOf(text: string): 'depth' | 'values' | undefined {
  let depth = 0;
  let values = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index);
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{' || character === ',') {
      if (character !== ',' && ++depth > MAX_DEPTH) return 'depth';
      if (++values > MAX_VALUES) return 'values';
    }
  }
  return undefined;
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}
