import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { identify, type ProcessIdentity } from '../machine/processes.js';
import { stopProcess } from './instance.ts';

const ENGINE_PROGRAM = /^(containerd|runc)/;

interface ProcessEntry extends ProcessIdentity {
  parent: number;
  words: string[];
}

/**
 * Ends what a killed engine left running: its containerd, shims and runc, which name its exec root on their command
 * lines, and the containers under them. No other engine has that folder. The engine itself must have ended.
 */
export async function endStranded(execRoot: string): Promise<void> {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (readProcess(Number(name)) ?? []) : []));
  const isEngines = ({ words: [program = '', ...args] }: ProcessEntry): boolean =>
    ENGINE_PROGRAM.test(basename(program)) && args.some((arg) => arg.startsWith(`${execRoot}/`));
  const stranded = new Set(all.filter(isEngines));
  // A set's loop also visits what is added on the way.
  for (const { pid } of stranded) for (const entry of all) if (entry.parent === pid) stranded.add(entry);
  await Promise.all([...stranded].map((entry) => stopProcess(entry, ['SIGKILL'])));
}

/** Undefined where it has ended meanwhile. */
function readProcess(pid: number): ProcessEntry | undefined {
  try {
    const identity = identify(pid);
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    return identity && { ...identity, parent, words: readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0') };
  } catch {
    return undefined;
  }
}
