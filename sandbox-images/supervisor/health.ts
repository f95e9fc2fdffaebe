import { statfsSync } from 'node:fs';
import { reachedMemoryLimit, reachedProcessLimit, wasKilledForMemory } from './cgroup.ts';
import type { Send } from './frames.ts';
import type { Breakage, OpenParams } from './protocol.ts';
import { attempt } from './users.ts';
import { walk } from './walk.ts';

const BLOCK_BYTES = 4096;

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MB`;
}

/** Tells the worker when the sandbox has run out of memory, processes or disk. */
export class Health {
  readonly #limits: OpenParams;
  readonly #send: Send;
  readonly #toolsTookMemory: () => boolean;
  #freeBytes = freeOnDisk();
  #growth = 0;

  constructor(limits: OpenParams, toolsTookMemory: () => boolean, send: Send) {
    this.#limits = limits;
    this.#toolsTookMemory = toolsTookMemory;
    this.#send = send;
  }

  check(): void {
    const breakage = this.#memory() ?? this.#processes() ?? this.#cappedFolders();
    if (breakage) this.#send({ type: 'broken', ...breakage });
    else this.#noteDiskGrowth();
  }

  #memory(): Breakage | undefined {
    if (!wasKilledForMemory()) return undefined;
    const { memoryBytes } = this.#limits;
    if (!reachedMemoryLimit(memoryBytes))
      return { cause: 'host', message: "The Docker engine's machine ran out of memory." };
    const limit = `the sandbox's ${megabytes(memoryBytes)} of memory (sandbox.memory_mb)`;
    if (this.#toolsTookMemory()) return { cause: 'tools', message: `The suite's tools used up ${limit}.` };
    return { cause: 'out_of_memory', message: `A process was killed for exceeding ${limit}.` };
  }

  #processes(): Breakage | undefined {
    const limit = reachedProcessLimit();
    if (limit === undefined) return undefined;
    return { cause: 'crashed', message: `The sandbox reached its limit of ${limit} processes and threads.` };
  }

  #cappedFolders(): Breakage | undefined {
    for (const folder of this.#limits.capped) {
      const stats = attempt(() => statfsSync(folder));
      if (!stats || (stats.bavail > 0 && stats.ffree > 0)) continue;
      const limit = stats.ffree > 0 ? megabytes(stats.blocks * stats.bsize) : `${stats.files} files`;
      return { cause: 'crashed', message: `The sandbox's disk is full: ${folder} holds ${limit}.` };
    }
    return undefined;
  }

  /** The disk is shared, and only the engine can say how much of it is this sandbox's. This says when to ask. */
  #noteDiskGrowth(): void {
    const freeBytes = freeOnDisk();
    this.#growth += Math.max(0, this.#freeBytes - freeBytes);
    this.#freeBytes = freeBytes;
    if (this.#growth < this.#limits.diskBytes / 16) return;
    this.#growth = 0;
    let volumeBytes = 0;
    for (const volume of this.#limits.volumes) {
      for (const { stats } of walk(volume)) volumeBytes += Math.max(stats.size, BLOCK_BYTES);
    }
    this.#send({ type: 'disk', volumeBytes });
  }
}

function freeOnDisk(): number {
  const { bfree, bsize } = statfsSync('/');
  return bfree * bsize;
}
