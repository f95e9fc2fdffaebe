import { openSync, readdirSync, type Stats, type StatsFs, statfsSync, statSync } from 'node:fs';
import { dirtyBytes } from './cgroup.ts';
import { processesOf } from './processes.ts';
import { type OpenParams, SCRATCH } from './protocol.ts';
import { asUser, attempt, type User } from './users.ts';
import { walk } from './walk.ts';

const BLOCK_BYTES = 4096;
const NEARLY_FULL_BYTES = 4 * 2 ** 20;
/** The sandbox is measured each time it may have written this share of the allowance. */
const MEASURE_EVERY = 1 / 16;

type DiskParams = Pick<OpenParams, 'diskBytes' | 'volumes' | 'workdir' | 'workspaceLayerBytes'>;

/**
 * A sandbox writes to its container's layer, for which most engines have no quota. Only the engine can measure the
 * layer, and that is slow, so this class says when it is worth asking, and adds what the engine leaves out.
 */
export class DiskUsage {
  readonly #params: DiskParams;
  readonly #users: () => User[];
  readonly #openedAt = Date.now();
  /** Leads to a shared workspace, even if a folder above it is renamed. */
  readonly #shared: string | undefined;
  #disks: StatsFs[];
  #dirtyBytes = dirtyBytes();
  #growth = 0;

  constructor(params: DiskParams, users: () => User[]) {
    this.#params = params;
    this.#users = users;
    if (params.workspaceLayerBytes) this.#shared = `/proc/self/fd/${openSync(params.workdir, 'r')}`;
    this.#disks = this.#readDisks();
  }

  /** As of the last `isDue`. Some file systems report no inodes at all. */
  get engineDiskIsFull(): boolean {
    return this.#disks.some(
      ({ bavail, bsize, files, ffree }) => bavail * bsize < NEARLY_FULL_BYTES || (files > 0 && ffree === 0),
    );
  }

  /**
   * Other containers free space on the same disk, which can hide this one's writes. So a change in either direction
   * counts, and so does a rise in this container's dirty pages, for when the two cancel out.
   */
  isDue(): boolean {
    const disks = this.#readDisks();
    const dirty = dirtyBytes();
    const changes = disks.flatMap(({ bfree, bsize, ffree }, at) => {
      const earlier = this.#disks[at] as StatsFs;
      return [(earlier.bfree - bfree) * bsize, (earlier.ffree - ffree) * BLOCK_BYTES];
    });
    this.#growth += Math.max(dirty - this.#dirtyBytes, ...changes.map(Math.abs));
    this.#disks = disks;
    this.#dirtyBytes = dirty;
    if (this.#growth < this.#params.diskBytes * MEASURE_EVERY) return false;
    this.#growth = 0;
    return true;
  }

  /** An engine may keep its volumes on another disk than its containers. */
  #readDisks(): StatsFs[] {
    return ['/', this.#shared ?? []].flat().map((folder) => statfsSync(folder));
  }

  /**
   * Counts volumes, a block for each new folder or empty file, files that are deleted but still open, and a shared
   * workspace, less what its image had there.
   */
  bytesUnseenByEngine(): number {
    let bytes = 0;
    for (const volume of this.#params.volumes) {
      for (const { stats } of walk(volume, 'latin1')) bytes += stats.size;
    }
    const { workdir, workspaceLayerBytes = 0 } = this.#params;
    let untouchedBytes = 0;
    for (const folder of new Set([workdir, '/tmp', '/var/tmp', SCRATCH])) {
      const shared = folder === workdir ? this.#shared : undefined;
      for (const { stats } of walk(shared ?? folder, 'latin1')) {
        const sharedBytes = shared && stats.isFile() ? stats.size / stats.nlink : 0;
        if (stats.ctimeMs < this.#openedAt) untouchedBytes += sharedBytes;
        else bytes += stats.size === 0 || !stats.isFile() ? BLOCK_BYTES : sharedBytes;
      }
    }
    bytes += Math.min(untouchedBytes, workspaceLayerBytes);
    const deleted = this.#users().flatMap((user) => asUser(user, () => processesOf(user).flatMap(deletedFilesOf)));
    for (const size of new Map(deleted.map(({ ino, size }) => [ino, size])).values()) bytes += size;
    return Math.round(bytes);
  }
}

function deletedFilesOf(pid: number): Stats[] {
  return (attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [])
    .flatMap((descriptor) => attempt(() => statSync(`/proc/${pid}/fd/${descriptor}`)) ?? [])
    .filter((stats) => stats.isFile() && stats.nlink === 0);
}
