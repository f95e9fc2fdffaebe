import { lstatSync, readlinkSync } from 'node:fs';
import type { ChangedFile } from '../../core/schemas/trace.ts';
import { readStart } from './files.ts';
import { type Listing, type Mark, readStamp } from './listing.ts';
import { attempt } from './users.ts';

export const MAX_CHANGES = 1000;
const MAX_FILE_BYTES = 2 ** 20;
const MAX_TOTAL_BYTES = 4 * 2 ** 20;

/** Finds what has changed in the workspace since it was last marked. */
export class Changes {
  readonly #listing: Listing;
  #mark: Mark | undefined;
  /** The files that changed between the last two marks, as they were at the second. Null past the limits. */
  readonly #earlier = new Map<string, Buffer | null>();

  constructor(listing: Listing) {
    this.#listing = listing;
  }

  mark(): void {
    const [before, now] = [this.#mark, this.#listing.mark()];
    this.#mark = now;
    if (!before) return;
    const read = this.#limitedReader();
    for (const [path, stamp] of now) {
      if (before.get(path) !== stamp)
        this.#earlier.set(path, this.#earlier.size < MAX_CHANGES ? read(path, stamp) : null);
    }
  }

  /** Shallow files come first when a limit is reached, so that a folder of dependencies hides no source file. */
  list(): ChangedFile[] {
    const { root } = this.#listing;
    const mark: Mark = this.#mark ?? new Map();
    const changes: ChangedFile[] = [];
    const unseen = new Set(mark.keys());
    const read = this.#limitedReader();
    for (const [path, stamp] of this.#listing.files()) {
      if (changes.length >= MAX_CHANGES) break;
      unseen.delete(path);
      const was = mark.get(path);
      if (was === stamp) continue;
      const { bytes, isLink, executable } = readStamp(stamp);
      const change = { path, change: was ? 'modified' : 'added', bytes, ...this.#earlierOf(path) } as const;
      if (isLink) {
        changes.push({ ...change, link: attempt(() => readlinkSync(`${root}/${path}`)) ?? '', base64: null });
        continue;
      }
      changes.push({ ...change, executable, base64: read(path, stamp)?.toString('base64') ?? null });
    }
    for (const path of unseen) {
      if (changes.length >= MAX_CHANGES) break;
      if (!isGone(`${root}/${path}`)) continue;
      changes.push({ path, change: 'deleted', bytes: 0, base64: null, ...this.#earlierOf(path) });
    }
    return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  #earlierOf(path: string): Pick<ChangedFile, 'was_executable' | 'earlier_base64'> {
    const stamp = this.#mark?.get(path);
    if (!stamp) return {};
    const { isLink, executable } = readStamp(stamp);
    const content = this.#earlier.has(path) && { earlier_base64: this.#earlier.get(path)?.toString('base64') ?? null };
    return { was_executable: executable && !isLink, ...content };
  }

  /** Gives a function that reads files until they reach the size that a trace keeps. */
  #limitedReader(): (path: string, stamp: string) => Buffer | null {
    let bytesLeft = MAX_TOTAL_BYTES;
    return (path, stamp) => {
      const { bytes, isLink } = readStamp(stamp);
      if (isLink || bytes > Math.min(MAX_FILE_BYTES, bytesLeft)) return null;
      const data = attempt(() => readStart(`${this.#listing.root}/${path}`, bytes).data);
      bytesLeft -= data?.length ?? 0;
      return data ?? null;
    };
  }
}

/** A file in a folder that the agent has locked cannot be listed, but has not been deleted. */
function isGone(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EACCES';
  }
}
