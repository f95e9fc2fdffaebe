import { readdirSync, readFileSync, statSync } from 'node:fs';
import { asUser, attempt, PROTECTED_UIDS, type User } from './users.ts';

/** Inherited by all that a command starts, so that even a daemon can be traced back to it. */
export const COMMAND_VARIABLE = 'PASSK_COMMAND';

/** A root agent can switch users, so its processes are all that are not passk's own. */
export function processesOf(...users: User[]): number[] {
  const pids = readdirSync('/proc').map(Number);
  return pids.filter((pid) => {
    const uid = pid > 1 && pid !== process.pid ? attempt(() => statSync(`/proc/${pid}`).uid) : undefined;
    return (
      uid !== undefined && users.some((user) => (user.uid === 0 ? !PROTECTED_UIDS.includes(uid) : user.uid === uid))
    );
  });
}

/** Whether a thread of the process is running, or waiting for a core. */
export function wantsCpu(pid: number): boolean {
  const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.some((thread) => statOf(`${pid}/task/${thread}`)[0] === 'R');
}

/** Resolves once the user has no process left. The kernel signals them all at once, so none can fork away. */
export async function killAll(user: User): Promise<void> {
  do {
    if (user.uid === 0) killRootAgent(user);
    else asUser(user, () => signal(-1, 'SIGKILL'));
  } while (processesOf(user).length > 0 && (await new Promise((resolve) => setTimeout(resolve, 2, true))));
}

/** A signal to all would reach the tools' process too, so all are stopped, and only the agent's are killed. */
function killRootAgent(agent: User): void {
  signal(-1, 'SIGSTOP');
  for (const pid of processesOf(agent)) signal(pid, 'SIGKILL');
  signal(-1, 'SIGCONT');
}

function signal(pid: number, name: NodeJS.Signals): void {
  attempt(() => process.kill(pid, name));
}

/** Kills a command's session, its descendants, and whatever carries its mark. */
export function killCommand(user: User, leader: number, mark: string): void {
  asUser(user, () => {
    const doomed = new Set<number>();
    // Stopping them first keeps a parent from forking, or from orphaning its children, during the search.
    for (let found = true; found; ) {
      const more = processesOf(user).filter((pid) => !doomed.has(pid) && belongs(pid, leader, mark, doomed));
      for (const pid of more) {
        signal(pid, 'SIGSTOP');
        doomed.add(pid);
      }
      found = more.length > 0;
    }
    for (const pid of doomed) signal(pid, 'SIGKILL');
  });
}

function belongs(pid: number, leader: number, mark: string, family: Set<number>): boolean {
  const [, parent, , session] = statOf(pid);
  if (Number(session) === leader || family.has(Number(parent))) return true;
  return readProc(`${pid}/environ`).includes(`${COMMAND_VARIABLE}=${mark}\0`);
}

/** The fields that follow the program's name, which may itself hold spaces and brackets. */
function statOf(task: number | string): string[] {
  const stat = readProc(`${task}/stat`);
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function readProc(path: string): string {
  return attempt(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
}
