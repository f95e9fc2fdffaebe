import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { hostname } from 'node:os';

/**
 * Identifies one process for good. The system reuses a pid, but never with the same start time.
 * @typedef {{ pid: number, start: string }} ProcessIdentity
 */

/** @type {(pid: number) => ProcessIdentity | undefined} */
export function identify(pid) {
  const start = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return start ? { pid, start } : undefined;
}

/** @type {(identity: ProcessIdentity) => boolean} */
export function isAlive({ pid, start }) {
  return identify(pid)?.start === start;
}

/**
 * Two processes can look each other up by pid only if this is the same for both.
 * @type {() => string}
 */
export function pidNamespace() {
  if (process.platform !== 'linux') return hostname().replaceAll('_', '-');
  return `${bootId()}-${statSync('/proc/self/ns/pid').ino}`;
}

/** @type {() => string} */
const bootId = () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();

/** @type {(pid: number) => string | undefined} */
function startFromProc(pid) {
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return undefined;
  }
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // A zombie holds its ports and files until its last thread has gone.
  if (state === 'Z' && threads === '1') return undefined;
  return `${bootId()}-${ticksSinceBoot}`;
}

/** @type {(pid: number) => string} */
function startFromPs(pid) {
  const env = { PATH: process.env.PATH, TZ: 'UTC' };
  const { stdout } = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { env, encoding: 'utf8' });
  return stdout.trim().replaceAll(/\W+/g, '-');
}
