import { constants, type Stats } from 'node:fs';
import { basename } from 'node:path';
import type { FileKind } from './guard/file-kinds.ts';
import { entriesIn } from './walk.ts';

// On an overlay file system, a change to a file first copies up every folder above it, and each copy has a new ctime,
// which nobody can set. So a folder that still has the stamp in the index of the lower layer is unchanged throughout.

const MAX_ENTRIES_SEEN = 300_000;
const MAX_PATH_LENGTH = 1024;
const IGNORED_FOLDERS = new Set(['.git', '__pycache__']);

/** A file or a link. Only an index gives `kind`, which is null for ordinary source, and where a sealed copy starts. */
export type Listed = [path: string, stamp: string, kind?: FileKind | null, copyStart?: number];

export interface ListedFolder {
  /** With a final slash. The root's is empty. */
  path: string;
  stamp: string;
  files: Listed[];
  folders: string[];
  isCutShort?: true;
}

/** The folders at one moment, by path. All marks share the folders that the index vouches for. */
export type Mark = Map<string, ListedFolder>;

/** A file's stamps at a mark and now. It has none at a time when it was not listed. */
export interface Difference {
  path: string;
  was?: string;
  now?: string;
}

/** The inode tells apart two entries that were made in the same instant, should one come to the other's path. */
export function stampOf({ size, mtimeMs, ctimeMs, mode, ino }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${mode} ${ino}`;
}

export function readStamp(stamp: string): { bytes: number; isLink: boolean; executable: boolean } {
  const [bytes = 0, , , mode = 0] = stamp.split(' ').map(Number);
  return { bytes, isLink: (mode & constants.S_IFMT) === constants.S_IFLNK, executable: (mode & 0o100) !== 0 };
}

export function pathsIn(mark: Mark): string[] {
  return [...mark.values()].flatMap(({ files }) => files.map(([path]) => path));
}

/** They come in the order of the folders, and the files that are no longer listed come last. */
export function* differences(mark: Mark, folders: Iterable<ListedFolder>): Generator<Difference> {
  const unseen = new Map(mark);
  const left: Map<string, string>[] = [];
  for (const folder of folders) {
    const earlier = mark.get(folder.path);
    unseen.delete(folder.path);
    if (folder === earlier) continue;
    const stamps = stampsIn(earlier);
    for (const [path, now] of folder.files) {
      if (stamps.get(path) !== now) yield { path, was: stamps.get(path), now };
      stamps.delete(path);
    }
    left.push(stamps);
  }
  for (const stamps of [...left, ...Array.from(unseen.values(), stampsIn)]) {
    for (const [path, was] of stamps) yield { path, was };
  }
}

function stampsIn(folder: ListedFolder | undefined): Map<string, string> {
  return new Map(folder?.files.map(([path, stamp]) => [path, stamp]));
}

/** Lists the workspace's files. Given an index, it does not look into folders that are unchanged. */
export class Listing {
  readonly root: string;
  readonly #index: Map<string, ListedFolder>;

  constructor(root: string, index: readonly ListedFolder[] = []) {
    this.root = root;
    this.#index = new Map(index.map((folder) => [folder.path, folder]));
  }

  mark(): Mark {
    return new Map(Array.from(this.folders(), (folder) => [folder.path, folder]));
  }

  /** The shallowest come first. */
  *folders(): Generator<ListedFolder> {
    let entriesLeft = MAX_ENTRIES_SEEN;
    const queue: { path: string; stamp: string }[] = [{ path: '', stamp: '' }];
    for (const { path, stamp } of queue) {
      const indexed = this.#index.get(path);
      if (path !== '' && indexed?.stamp === stamp) {
        for (const inner of indexed.folders) queue.push(this.#index.get(inner) as ListedFolder);
        yield indexed;
        continue;
      }
      const folder: ListedFolder = { path, stamp, files: [], folders: [] };
      const known = new Map(indexed?.files.map((file) => [file[0], file]));
      for (const { path, stats } of entriesIn(this.root, folder.path)) {
        if (--entriesLeft < 0) break;
        if (stats.isFile() || stats.isSymbolicLink()) {
          const [file, stamp] = [known.get(path), stampOf(stats)];
          folder.files.push(file?.[1] === stamp ? file : [path, stamp]);
        } else if (stats.isDirectory() && path.length < MAX_PATH_LENGTH && !IGNORED_FOLDERS.has(basename(path))) {
          folder.folders.push(`${path}/`);
          queue.push({ path: `${path}/`, stamp: stampOf(stats) });
        }
      }
      yield entriesLeft < 0 ? { ...folder, isCutShort: true } : folder;
    }
  }
}
