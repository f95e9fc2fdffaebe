import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import tar from 'tar-stream';
import type { FileEntry, Files, OpenBlob } from '../schemas/files.ts';
import { chunksOf } from './blobs.ts';

/** As FileEntry, but a file's bytes are read only on request. */
export type StreamedEntry =
  | Exclude<FileEntry, { type: 'file' }>
  | {
      type: 'file';
      path: string;
      executable: boolean;
      bytes: number;
      chunks(): AsyncIterable<Buffer> | Iterable<Buffer>;
    };

export function streamed(entry: FileEntry): StreamedEntry {
  if (entry.type !== 'file') return entry;
  const { data, ...rest } = entry;
  return { ...rest, bytes: data.length, chunks: () => [data] };
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}

/** The same entries always give the same bytes, so an archive's hash names its content. */
export function packFiles(entries: readonly FileEntry[]): Promise<Buffer> {
  return buffer(packStream(entries.toSorted(byPath).map(streamed)));
}

/** Packs the entries in the order given, and reads them no faster than the archive is read. */
export function packStream(entries: Iterable<StreamedEntry> | AsyncIterable<StreamedEntry>): AsyncIterable<Buffer> {
  const pack = tar.pack();
  // `pipeline` would do, but it takes longer to set up than a small file takes to pack.
  async function addFile(
    header: Parameters<tar.Pack['entry']>[0],
    chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  ): Promise<void> {
    const sink = pack.entry(header);
    for await (const chunk of chunks) if (!sink.write(chunk)) await once(sink, 'drain');
    await once(sink.end(undefined), 'close');
  }
  async function fill(): Promise<void> {
    for await (const entry of entries) {
      const header = { name: entry.path, mtime: new Date(0) };
      if (entry.type === 'link') pack.entry({ ...header, type: 'symlink', linkname: entry.target });
      else if (entry.type === 'folder') pack.entry({ ...header, type: 'directory' });
      else await addFile({ ...header, size: entry.bytes, mode: entry.executable ? 0o755 : 0o644 }, entry.chunks());
    }
    pack.finalize();
  }
  fill().catch((error) => pack.destroy(error));
  return pack as AsyncIterable<Buffer>;
}

/** A file's bytes can be read once, to their end, and only before the next entry is asked for. */
export async function* streamFiles(files: Files, openBlob: OpenBlob): AsyncGenerator<StreamedEntry> {
  if ('text' in files) {
    for (const [path, text] of Object.entries(files.text)) {
      yield streamed({ type: 'file', path, data: Buffer.from(text), executable: text.startsWith('#!') });
    }
    return;
  }
  const extract = tar.extract();
  const source = Readable.from(chunksOf(await openBlob(files.archive)), { objectMode: false });
  source.on('error', (error) => extract.destroy(error)).pipe(extract);
  try {
    for await (const entry of extract) {
      const { name: path, type, mode = 0, size: bytes = 0, linkname } = entry.header;
      if (type === 'directory') yield { type: 'folder', path };
      else if (type === 'symlink') yield { type: 'link', path, target: linkname ?? '' };
      else
        yield {
          type: 'file',
          path,
          bytes,
          executable: (mode & 0o100) !== 0,
          chunks: () => entry as AsyncIterable<Buffer>,
        };
      entry.resume();
    }
  } finally {
    source.destroy();
  }
}

/** Lists every entry. A file that `wants` turns down comes with no bytes, and is never held in memory. */
export async function unpackFiles(
  files: Files,
  openBlob: OpenBlob,
  wants: (path: string, bytes: number) => boolean = () => true,
): Promise<FileEntry[]> {
  const entries: FileEntry[] = [];
  for await (const entry of streamFiles(files, openBlob)) {
    if (entry.type !== 'file') {
      entries.push(entry);
      continue;
    }
    const { type, path, executable } = entry;
    const chunks: Buffer[] = [];
    if (wants(path, entry.bytes)) for await (const chunk of entry.chunks()) chunks.push(chunk);
    entries.push({ type, path, data: Buffer.concat(chunks), executable });
  }
  return entries;
}
