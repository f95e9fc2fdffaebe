import { constants, lstatSync, readFileSync, type Stats, statfsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { kindOf } from './guard/file-kinds.ts';
import { SEALED_INDEX, SEALED_TESTS } from './protocol.ts';
import { appendSealed, type SealedFiles } from './sealed.ts';
import { attempt } from './users.ts';
import { walk } from './walk.ts';

// On an overlay file system, a change to a file first copies every folder above it out of the image, and each copy has
// a new ctime, which nobody can set. So a folder that still has the stamp in the image's index is unchanged throughout.

const OVERLAY_FILE_SYSTEM = 0x794c7630;
const MAX_ENTRIES_SEEN = 300_000;
const IGNORED_FOLDERS = new Set(['.git', '__pycache__']);
const ROOT = '.';

/** The stamp of each file and link, by path. */
export type Mark = Map<string, string>;
type Stamped = [path: string, stamp: string];

interface Index {
  /** By path. */
  folders: [string, IndexedFolder][];
  /** The files that the guards protect, by path, with where each starts in the sealed copy of them all. */
  tests: [string, { stamp: string; start: number }][];
}

interface IndexedFolder {
  stamp: string;
  files: Stamped[];
  folders: string[];
}

export function stampOf({ size, mtimeMs, ctimeMs, mode }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${mode}`;
}

export function readStamp(stamp: string): { bytes: number; isLink: boolean; executable: boolean } {
  const [bytes = 0, , , mode = 0] = stamp.split(' ').map(Number);
  return { bytes, isLink: (mode & constants.S_IFMT) === constants.S_IFLNK, executable: (mode & 0o100) !== 0 };
}

/** The inode tells apart two folders that were made in the same instant, should one be moved to the other's place. */
function folderStampOf(stats: Stats): string {
  return `${stampOf(stats)} ${stats.ino}`;
}

const isListed = (folder: string): boolean => !IGNORED_FOLDERS.has(basename(folder));

/** Records a workspace that lies wholly in the image, for the containers of an image that is made from this one. */
export function indexWorkspace(root: string): void {
  const folders = new Map([[ROOT, { stamp: folderStampOf(lstatSync(root)), files: [], folders: [] } as IndexedFolder]]);
  const tests: Index['tests'] = [];
  let [seen, start] = [0, 0];
  appendSealed(SEALED_TESTS, Buffer.alloc(0));
  for (const { path, stats } of walk(root, isListed)) {
    if (++seen > MAX_ENTRIES_SEEN) break;
    const parent = folders.get(dirname(path));
    if (stats.isDirectory()) {
      folders.set(path, { stamp: folderStampOf(stats), files: [], folders: [] });
      parent?.folders.push(path);
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      parent?.files.push([path, stampOf(stats)]);
    }
    if (!stats.isFile() || !kindOf(path)) continue;
    appendSealed(SEALED_TESTS, readFileSync(`${root}/${path}`));
    tests.push([path, { stamp: stampOf(stats), start }]);
    start += stats.size;
  }
  const index: Index = { folders: seen > MAX_ENTRIES_SEEN ? [] : [...folders], tests };
  appendSealed(SEALED_INDEX, Buffer.from(JSON.stringify(index)));
}

/** Lists the workspace's files. Where the image has an index, it does not look into folders that are unchanged. */
export class Listing {
  readonly root: string;
  readonly #sealed: SealedFiles;
  readonly #folders: Map<string, IndexedFolder>;
  readonly #tests: Map<string, Index['tests'][number][1]>;

  constructor(root: string, sealed: SealedFiles) {
    this.root = root;
    this.#sealed = sealed;
    const index: Index | undefined = sealed.has(SEALED_INDEX) ? JSON.parse(`${sealed.read(SEALED_INDEX)}`) : undefined;
    this.#folders = new Map(index && statfsSync(root).type === OVERLAY_FILE_SYSTEM ? index.folders : []);
    this.#tests = new Map(index?.tests);
  }

  mark(): Mark {
    return new Map(this.files());
  }

  /** Those that may have changed come first, and the shallowest of them first. */
  *files(): Generator<Stamped> {
    const unchanged: string[] = [];
    const mayHaveChanged = (path: string, stats: Stats | undefined): boolean => {
      if (!stats || this.#folders.get(path)?.stamp !== folderStampOf(stats)) return true;
      unchanged.push(path);
      return false;
    };
    const rootStats = attempt(() => lstatSync(this.root));
    if (mayHaveChanged(ROOT, rootStats)) {
      let seen = 0;
      for (const { path, stats } of walk(this.root, (path, stats) => isListed(path) && mayHaveChanged(path, stats))) {
        if (++seen > MAX_ENTRIES_SEEN) break;
        if (stats.isFile() || stats.isSymbolicLink()) yield [path, stampOf(stats)];
      }
    }
    for (const path of unchanged) {
      const { files, folders } = this.#folders.get(path) as IndexedFolder;
      yield* files;
      for (const folder of folders) unchanged.push(folder);
    }
  }

  /** A function that reads the image's sealed copy of a protected file, if the file had this stamp in the image. */
  sealedCopyOf(path: string, stamp: string): (() => Buffer) | undefined {
    const test = this.#tests.get(path);
    if (test?.stamp !== stamp) return undefined;
    return () => this.#sealed.read(SEALED_TESTS, test.start, readStamp(stamp).bytes);
  }
}
