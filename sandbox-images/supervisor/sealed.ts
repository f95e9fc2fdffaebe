import { appendFileSync, fstatSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { frameParser } from './frames.ts';

// A sealed file comes with the image or the workspace, but is not for the agent: hidden tests, fixtures, and an index.

const FOLDER = '/.passk-sealed';
const READ_BYTES = 2 ** 20;

/** For a container that prepares what trials will share. */
export function appendSealed(name: string, data: Buffer, folder = FOLDER): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  appendFileSync(`${folder}/${name}`, data, { mode: 0o600 });
}

/** Opens the sealed files and deletes them. From then on no path leads to them, not even for a root agent. */
export class SealedFiles {
  readonly #descriptors: Map<string, number>;

  constructor(names: readonly string[], folder = FOLDER) {
    this.#descriptors = new Map(names.map((name) => [name, openSync(`${folder}/${name}`, 'r')]));
    if (names.length > 0) rmSync(folder, { recursive: true });
  }

  read(name: string, start = 0, maxBytes = Number.POSITIVE_INFINITY): Buffer {
    const descriptor = this.#descriptors.get(name);
    if (descriptor === undefined) throw new Error(`The image has no sealed file ${name}`);
    const data = Buffer.allocUnsafe(Math.min(maxBytes, fstatSync(descriptor).size - start));
    for (let filled = 0; filled < data.length; ) {
      filled += readSync(descriptor, data, filled, data.length - filled, start + filled);
    }
    return data;
  }

  /** For a file that was written as frames. It holds one at a time. */
  readFrames(name: string, onFrame: (header: unknown, body: Buffer) => void): void {
    const parse = frameParser(Number.POSITIVE_INFINITY, onFrame);
    for (let start = 0, chunk = this.read(name, 0, READ_BYTES); chunk.length > 0; ) {
      parse(chunk);
      start += chunk.length;
      chunk = this.read(name, start, READ_BYTES);
    }
  }
}
