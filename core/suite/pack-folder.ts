import { closeSync, existsSync, lstatSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { join } from 'node:path';
import dockerignore from '@balena/dockerignore';
import { UsageError } from '../schemas/errors.ts';
import type { FileEntry } from '../schemas/files.ts';
import type { StreamedEntry } from '../util/archive.ts';
import { MEGABYTE, readText } from './read-text.ts';

/** With its headers, the archive stays under the 5 GB that S3 takes in one request. */
const MAX_FOLDER_MEGABYTES = 4096;
/** For a folder that is held in memory. */
export const MAX_READ_MEGABYTES = 256;
const MAX_FOLDER_ENTRIES = 100_000;

/** `look_inside`: leave the folder out, but for what is kept within it. */
export type Choice = 'keep' | 'leave_out' | 'look_inside';

/** A folder's entries, by relative path. A link stays a link: it is never followed. */
export function listFolder(
  folder: string,
  choose: (path: string) => Choice,
  maxMegabytes = MAX_FOLDER_MEGABYTES,
): StreamedEntry[] {
  const entries: StreamedEntry[] = [];
  let total = 0;

  function visit(path: string): void {
    const choice = choose(path);
    if (choice === 'leave_out') return;
    const absolute = join(folder, path);
    const stats = lstatSync(absolute);
    if (stats.isDirectory()) for (const name of readdirSync(absolute)) visit(`${path}/${name}`);
    if (choice === 'look_inside') return;
    if (stats.isFile()) total += stats.size;
    if (total > maxMegabytes * MEGABYTE || entries.length >= MAX_FOLDER_ENTRIES) {
      const limits = `${maxMegabytes.toLocaleString('en-US')} MB or ${MAX_FOLDER_ENTRIES.toLocaleString('en-US')} files`;
      throw new UsageError(`The folder holds over ${limits}. Put large content in an image, and name that instead.`);
    }
    if (stats.isDirectory()) entries.push({ type: 'folder', path });
    else if (stats.isSymbolicLink()) entries.push({ type: 'link', path, target: readlinkSync(absolute) });
    else if (stats.isFile()) {
      const { size: bytes, mode } = stats;
      entries.push({
        type: 'file',
        path,
        bytes,
        executable: (mode & 0o100) !== 0,
        chunks: () => readChunks(absolute, bytes),
      });
    }
  }

  for (const name of readdirSync(folder)) visit(name);
  return entries;
}

/** As `listFolder`, with every file's bytes. */
export function readFolder(folder: string, choose: (path: string) => Choice): FileEntry[] {
  return listFolder(folder, choose, MAX_READ_MEGABYTES).map((entry) => readEntry(folder, entry));
}

export function readEntry(folder: string, entry: StreamedEntry): FileEntry {
  if (entry.type !== 'file') return entry;
  const { type, path, executable } = entry;
  return { type, path, data: readFileSync(join(folder, path)), executable };
}

export function* readChunks(path: string, bytes: number): Generator<Buffer> {
  const descriptor = openSync(path, 'r');
  try {
    for (let left = bytes; left > 0; ) {
      const chunk = Buffer.allocUnsafe(Math.min(left, MEGABYTE));
      const read = readSync(descriptor, chunk);
      if (read === 0) throw new UsageError(`${path} changed while it was being read. Try again.`);
      left -= read;
      yield chunk.subarray(0, read);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** What Docker would send of a build context. As there, `NAME.dockerignore` beside the Dockerfile comes first. */
export function dockerChoice(
  context: string,
  dockerfile: string,
  resolve: (path: string) => string,
): (path: string) => Choice {
  const file = [`${dockerfile}.dockerignore`, '.dockerignore'].map((name) => join(context, name)).find(existsSync);
  const rules = file ? readText(resolve(file)) : '';
  const ignore = dockerignore.default({ ignorecase: false }).add(rules);
  const hasExceptions = /^\s*!/m.test(rules);
  return (path) => {
    if (path === dockerfile || !ignore.ignores(path)) return 'keep';
    return hasExceptions || dockerfile.startsWith(`${path}/`) ? 'look_inside' : 'leave_out';
  };
}
