import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { environment } from '../util/context.ts';

/** A process for all time: the system hands a pid out again, but never with the same start. */
export interface ProcessIdentity {
  pid: number;
  start: string;
}

export function identify(pid: number): ProcessIdentity | undefined {
  const start = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return start ? { pid, start } : undefined;
}

export function isAlive({ pid, start }: ProcessIdentity): boolean {
  return identify(pid)?.start === start;
}

function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return undefined;
  }
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // A zombie holds its ports and files until its last thread has gone.
  if (state === 'Z' && threads === '1') return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}-${ticksSinceBoot}`;
}

function startFromPs(pid: number): string {
  const env = { PATH: environment().PATH, TZ: 'UTC' };
  const { stdout } = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { env, encoding: 'utf8' });
  return stdout.trim().replaceAll(/\W+/g, '-');
}
