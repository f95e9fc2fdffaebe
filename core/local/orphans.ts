import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { identify, type ProcessIdentity } from '../machine/processes.js';
import { stopProcess } from './instance.ts';

const ENGINE_PROGRAM = /^(containerd|runc)/;

interface ProcessEntry extends ProcessIdentity {
  parent: number;
  commandLine: string[];
}

/**
 * Ends what a killed engine left running: its containerd, shims and runc, which name its exec root on their command
 * lines, and the containers under them. No other engine has that folder. The engine itself must have ended.
 */
export async function killOrphans(execRoot: string): Promise<void> {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (readProcess(Number(name)) ?? []) : []));
  const belongsToEngine = ({ commandLine: [program = '', ...args] }: ProcessEntry): boolean =>
    ENGINE_PROGRAM.test(basename(program)) && args.some((arg) => arg.startsWith(`${execRoot}/`));
  const orphans = new Set(all.filter(belongsToEngine));
  // A loop over a set also visits the entries that it adds, so this finds all descendants.
  for (const { pid } of orphans) for (const entry of all) if (entry.parent === pid) orphans.add(entry);
  await Promise.all([...orphans].map((entry) => stopProcess(entry, ['SIGKILL'])));
}

/** Undefined if the process has ended in the meantime. */
function readProcess(pid: number): ProcessEntry | undefined {
  try {
    const identity = identify(pid);
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    return identity && { ...identity, parent, commandLine: readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0') };
  } catch {
    return undefined;
  }
}
