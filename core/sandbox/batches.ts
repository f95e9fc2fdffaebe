import type { EntryHeader } from '../../sandbox-images/supervisor/protocol.ts';
import type { StreamedEntry } from '../util/archive.ts';

const BATCH_BYTES = 2 * 2 ** 20;
const BATCH_ENTRIES = 5000;

/** One frame's worth of files. `body` holds their bytes, in the order of `entries`. */
export interface Batch {
  entries: EntryHeader[];
  body: Buffer;
}

/** Keeps each frame small, since the supervisor's memory counts toward the sandbox's. A large file spans several. */
export async function* batchesOf(
  source: Iterable<StreamedEntry> | AsyncIterable<StreamedEntry>,
): AsyncGenerator<Batch> {
  let entries: EntryHeader[] = [];
  let data: Buffer[] = [];
  let bytes = 0;
  function take(): Batch {
    const batch = { entries, body: Buffer.concat(data) };
    [entries, data, bytes] = [[], [], 0];
    return batch;
  }

  for await (const entry of source) {
    if (entries.length >= BATCH_ENTRIES) yield take();
    if (entry.type !== 'file') {
      entries.push(entry);
      continue;
    }
    let header: EntryHeader & { type: 'file' } = {
      type: 'file',
      path: entry.path,
      executable: entry.executable,
      bytes: 0,
    };
    entries.push(header);
    for await (const chunk of entry.chunks()) {
      for (let rest = chunk; rest.length > 0; ) {
        if (bytes === BATCH_BYTES) {
          yield take();
          header = { ...header, bytes: 0, append: true };
          entries.push(header);
        }
        const piece = rest.subarray(0, BATCH_BYTES - bytes);
        data.push(piece);
        header.bytes += piece.length;
        bytes += piece.length;
        rest = rest.subarray(piece.length);
      }
    }
  }
  yield take();
}
