import { lstatSync, readlinkSync } from 'node:fs';
import type { ChangedFile } from '../../core/schemas/trace.ts';
import { readStart } from './files.ts';
import { differences, type Listing, type Mark, readStamp } from './listing.ts';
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
    const [before, mark] = [this.#mark, this.#listing.mark()];
    this.#mark = mark;
    if (!before) return;
    const read = this.#limitedReader();
    for (const { path, now } of differences(before, mark.values())) {
      if (now) this.#earlier.set(path, this.#earlier.size < MAX_CHANGES ? read(path, now) : null);
    }
  }

  /** Shallow files come first when a limit is reached, so that a folder of dependencies hides no source file. */
  list(): ChangedFile[] {
    const { root } = this.#listing;
    const changes: ChangedFile[] = [];
    const read = this.#limitedReader();
    for (const { path, was, now } of differences(this.#mark ?? new Map(), this.#listing.folders())) {
      if (changes.length >= MAX_CHANGES) break;
      const earlier = this.#earlierOf(path, was);
      if (!now) {
        if (isGone(`${root}/${path}`)) changes.push({ path, change: 'deleted', bytes: 0, base64: null, ...earlier });
        continue;
      }
      const { bytes, isLink, executable } = readStamp(now);
      const change = { path, change: was ? 'modified' : 'added', bytes, ...earlier } as const;
      if (isLink) changes.push({ ...change, link: attempt(() => readlinkSync(`${root}/${path}`)) ?? '', base64: null });
      else changes.push({ ...change, executable, base64: read(path, now)?.toString('base64') ?? null });
    }
    return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  #earlierOf(path: string, stamp: string | undefined): Pick<ChangedFile, 'was_executable' | 'earlier_base64'> {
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
