import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { PERL, ROOT_CAPABILITIES, type RootKind, RUNTIME, SCRATCH } from '../protocol.ts';
import { PROTECTED_UIDS, SUPERVISOR } from '../users.ts';
import { ABIS, seccompFilter } from './seccomp-filter.ts';

// What keeps a root agent from passk's own processes: it lacks the capabilities to signal or inspect another user's
// process, and cannot take the user ids that those processes have.

/** prctl and capset. init.pl has refused any other processor. */
const SYSTEM_CALLS: Record<string, number[]> = { x64: [157, 126], arm64: [167, 91] };
const OVERRIDES_OWNERS = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER'];
const OPEN_AND_STICKY = 0o1777;

const linux = process as Required<NodeJS.Process>;

/** Starts a root agent's programs. */
export class RootAgent {
  readonly #launcher: string[];

  constructor(kind: RootKind) {
    // A signal is checked against the real and the saved id, and a file against the effective one.
    linux.setuid(SUPERVISOR.uid);
    linux.seteuid(0);
    if (kind === 'bound_by_owners') withholdScratch();
    const kept = Object.entries(ROOT_CAPABILITIES)
      .filter(([name]) => kind === 'full' || !OVERRIDES_OWNERS.includes(name))
      .reduce((mask, [, bit]) => mask | (1 << bit), 0);
    const filter = seccompFilter(ABIS[process.arch] ?? [], PROTECTED_UIDS).toString('hex');
    const numbers = [...(SYSTEM_CALLS[process.arch] ?? []), kept].map(String);
    this.#launcher = [...PERL, `${RUNTIME}/confine.pl`, ...numbers, filter];
  }

  /** The command line to start, with an empty environment, in the place of `argv`. */
  confine(argv: readonly string[], env: NodeJS.ProcessEnv): string[] {
    const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
    return [...this.#launcher, ...variables, '--', ...argv];
  }
}

/** Only the owner of a sticky folder, or of an entry in it, can move that entry. */
function withholdScratch(): void {
  mkdirSync(`${SCRATCH}/pipes`, { recursive: true, mode: 0o700 });
  chmodSync(SCRATCH, 0o755);
  for (const folder of ['/', SCRATCH, `${SCRATCH}/pipes`]) chownSync(folder, SUPERVISOR.uid, SUPERVISOR.gid);
  chmodSync('/', OPEN_AND_STICKY);
}
