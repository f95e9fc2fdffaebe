import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import type { ChangedFile } from '../../core/schemas/trace.ts';
import { readStart } from './files.ts';
import { attempt } from './users.ts';
import { type Found, walk } from './walk.ts';

const MAX_ENTRIES_SEEN = 300_000;
export const MAX_CHANGES = 1000;
const MAX_FILE_BYTES = 2 ** 20;
const MAX_TOTAL_BYTES = 4 * 2 ** 20;
const IGNORED_FOLDERS = new Set(['.git', '__pycache__']);

/** The size, times and mode of each file and link, by path. */
export type Mark = Map<string, string>;

export function stampOf({ size, mtimeMs, ctimeMs, mode }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${mode}`;
}

export function* filesIn(root: string): Generator<Found> {
  let seen = 0;
  for (const found of walk(root, (path) => !IGNORED_FOLDERS.has(basename(path)))) {
    if (++seen > MAX_ENTRIES_SEEN) return;
    if (found.stats.isFile() || found.stats.isSymbolicLink()) yield found;
  }
}

export function markFiles(root: string): Mark {
  return new Map(Array.from(filesIn(root), ({ path, stats }) => [path, stampOf(stats)]));
}

/** Shallow files come first when a limit is reached, so that a folder of dependencies hides no source file. */
export function changesSince(mark: Mark, root: string): ChangedFile[] {
  const changes: ChangedFile[] = [];
  const unseen = new Set(mark.keys());
  let bytesLeft = MAX_TOTAL_BYTES;
  for (const { path, stats } of filesIn(root)) {
    if (changes.length >= MAX_CHANGES) break;
    unseen.delete(path);
    if (mark.get(path) === stampOf(stats)) continue;
    const change = { path, change: mark.has(path) ? 'modified' : 'added', bytes: stats.size } as const;
    if (stats.isSymbolicLink()) {
      changes.push({ ...change, link: attempt(() => readlinkSync(`${root}/${path}`)) ?? '', base64: null });
      continue;
    }
    const fits = stats.size <= Math.min(MAX_FILE_BYTES, bytesLeft);
    const data = fits ? attempt(() => readStart(`${root}/${path}`, stats.size).data) : undefined;
    bytesLeft -= data?.length ?? 0;
    changes.push({ ...change, executable: (stats.mode & 0o100) !== 0, base64: data?.toString('base64') ?? null });
  }
  for (const path of unseen) {
    if (changes.length >= MAX_CHANGES) break;
    if (isGone(`${root}/${path}`)) changes.push({ path, change: 'deleted', bytes: 0, base64: null });
  }
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** A file in a folder that the agent has locked cannot be listed, but has not been deleted. */
function isGone(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EACCES';
  }
}
