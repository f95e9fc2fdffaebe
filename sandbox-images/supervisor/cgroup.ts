import { existsSync, readFileSync } from 'node:fs';
import { attempt } from './users.ts';

// The kernel's counters for this container, under either version of cgroups.

const CGROUP = '/sys/fs/cgroup';
const isUnified = existsSync(`${CGROUP}/cgroup.controllers`);
const PIDS = isUnified ? '.' : 'pids';

function counter(file: string, name = ''): number {
  const text = attempt(() => readFileSync(`${CGROUP}/${file}`, 'utf8')) ?? '';
  return Number(new RegExp(`^${name} ?(\\d+)$`, 'm').exec(text)?.[1] ?? 0);
}

export function wasKilledForMemory(): boolean {
  return counter(isUnified ? 'memory.events' : 'memory/memory.oom_control', 'oom_kill') > 0;
}

export function reachedMemoryLimit(limitBytes: number): boolean {
  // The `max` counter would not do: cached files reach the limit too, and are then dropped.
  if (isUnified) return counter('memory.events', 'oom') > 0;
  return counter('memory/memory.max_usage_in_bytes') > limitBytes * 0.95;
}

/** What this container has written to files and the kernel has yet to put on disk. */
export function dirtyBytes(): number {
  return isUnified ? counter('memory.stat', 'file_dirty') : counter('memory/memory.stat', 'dirty');
}

/** The limit on processes, if it has been reached. */
export function reachedProcessLimit(): number | undefined {
  return counter(`${PIDS}/pids.events`, 'max') > 0 ? counter(`${PIDS}/pids.max`) : undefined;
}
