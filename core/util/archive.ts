import { buffer } from 'node:stream/consumers';
import tar from 'tar-stream';
import type { FileEntry, Files, ReadBlob } from '../schemas/files.ts';

/** The same entries always give the same bytes, so an archive's hash names its content. */
export function packFiles(entries: readonly FileEntry[]): Promise<Buffer> {
  const pack = tar.pack();
  for (const entry of entries.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const header = { name: entry.path, mtime: new Date(0) };
    if (entry.type === 'file') pack.entry({ ...header, mode: entry.executable ? 0o755 : 0o644 }, entry.data);
    else if (entry.type === 'link') pack.entry({ ...header, type: 'symlink', linkname: entry.target });
    else pack.entry({ ...header, type: 'directory' });
  }
  pack.finalize();
  return buffer(pack);
}

export async function unpackFiles(files: Files, readBlob: ReadBlob): Promise<FileEntry[]> {
  if ('text' in files) {
    return Object.entries(files.text).map(([path, text]) => ({
      type: 'file',
      path,
      data: Buffer.from(text),
      executable: text.startsWith('#!'),
    }));
  }
  const extract = tar.extract();
  extract.end(await readBlob(files.archive));
  const entries: FileEntry[] = [];
  for await (const entry of extract) {
    const { name: path, type, mode = 0, linkname } = entry.header;
    const data = await buffer(entry);
    if (type === 'directory') entries.push({ type: 'folder', path });
    else if (type === 'symlink') entries.push({ type: 'link', path, target: linkname ?? '' });
    else entries.push({ type: 'file', path, data, executable: (mode & 0o100) !== 0 });
  }
  return entries;
}
