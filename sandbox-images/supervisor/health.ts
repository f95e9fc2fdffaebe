import { statfsSync } from 'node:fs';
import { reachedMemoryLimit, reachedProcessLimit, wasKilledForMemory } from './cgroup.ts';
import { DiskUsage } from './disk.ts';
import type { Send } from './frames.ts';
import type { Breakage, OpenParams } from './protocol.ts';
import { attempt, type User } from './users.ts';

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MB`;
}

/** Tells the worker when the sandbox has run out of memory, processes or disk. */
export class Health {
  readonly #limits: OpenParams;
  readonly #send: Send;
  readonly #toolsTookMemory: () => boolean;
  readonly #disk: DiskUsage;

  constructor(limits: OpenParams, users: User[], toolsTookMemory: () => boolean, send: Send) {
    this.#limits = limits;
    this.#disk = new DiskUsage(limits, () => users);
    this.#toolsTookMemory = toolsTookMemory;
    this.#send = send;
  }

  check(): void {
    const shouldMeasure = this.#disk.isDue();
    const breakage = this.#memory() ?? this.#processes() ?? this.#cappedFolders() ?? this.#engineDisk();
    if (breakage) this.#send({ type: 'broken', ...breakage });
    else if (shouldMeasure) this.#send({ type: 'disk', volumeBytes: this.#disk.bytesUnseenByEngine() });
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
      return { cause: 'crashed', message: `The sandbox's ${folder} is full: it holds ${limit}.` };
    }
    return undefined;
  }

  #engineDisk(): Breakage | undefined {
    if (!this.#disk.engineDiskIsFull) return undefined;
    return { cause: 'host', message: "The Docker engine's disk is full. Free some space, or lower -j." };
  }
}
