import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseJson } from '../../schemas/exact-number.ts';

const HEADER_BYTES = 10;

/**
 * Lists of values in one temporary file. Each value names the one before it, so that memory need hold only
 * the position of each list's last.
 */
export class Spill<T> implements Disposable {
  readonly #file: number;
  #size = 1;

  constructor() {
    const folder = mkdtempSync(join(tmpdir(), 'passk-ingest-'));
    this.#file = openSync(join(folder, 'spill'), 'w+', 0o600);
    // Without a name, the file goes with this process, however that ends.
    rmSync(folder, { recursive: true });
  }

  /** Gives the list's new position. A new list has position 0. */
  append(list: number, value: T): { position: number; bytes: number } {
    const text = JSON.stringify(value);
    const data = Buffer.allocUnsafe(HEADER_BYTES + Buffer.byteLength(text));
    data.writeUIntBE(list, 0, 6);
    data.writeUInt32BE(data.write(text, HEADER_BYTES), 6);
    const position = this.#size;
    for (let done = 0; done < data.length; )
      done += writeSync(this.#file, data, done, data.length - done, position + done);
    this.#size += data.length;
    return { position, bytes: data.length };
  }

  read(list: number): T[] {
    const values: T[] = [];
    for (let position = list; position !== 0; ) {
      const header = this.#bytes(position, HEADER_BYTES);
      values.push(parseJson(this.#bytes(position + HEADER_BYTES, header.readUInt32BE(6)).toString()));
      position = header.readUIntBE(0, 6);
    }
    return values.reverse();
  }

  [Symbol.dispose](): void {
    closeSync(this.#file);
  }

  #bytes(position: number, length: number): Buffer {
    const data = Buffer.allocUnsafe(length);
    readSync(this.#file, data, 0, length, position);
    return data;
  }
}
