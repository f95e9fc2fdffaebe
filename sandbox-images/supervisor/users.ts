import { readFileSync } from 'node:fs';
import { type Layout, Refusal } from './protocol.ts';

export interface User {
  uid: number;
  gid: number;
}

export interface Account extends User {
  /** Absent where /etc/passwd does not list the user. */
  home?: string;
}

const DEFAULT_UID = 1000;
/** Only beside a root agent. Otherwise the supervisor is root. */
export const SUPERVISOR: User = { uid: 64_000, gid: 64_000 };
export const VERIFIER: User = { uid: 64_001, gid: 64_001 };
export const TOOL_HOST: User = { uid: 64_002, gid: 64_002 };
export const PROTECTED_UIDS = [SUPERVISOR.uid, VERIFIER.uid, TOOL_HOST.uid];

const linux = process as Required<NodeJS.Process>;

/** Acts with a user's rights and none of root's. `act` must be synchronous, since this holds for the whole process. */
export function asUser<T>(user: User, act: () => T): T {
  linux.setegid(user.gid);
  linux.seteuid(user.uid);
  try {
    return act();
  } finally {
    linux.seteuid(0);
    linux.setegid(0);
  }
}

export function dropGroups(): void {
  linux.setgroups([]);
}

/** Undefined where a system call fails, as it may on anything that the agent can touch. */
export function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** Reads `user` as Docker does: a name or a number, with an optional group. */
export function lookUpAccount(user: string): Account {
  const [name = '', group] = user.split(':');
  const row = findRow('/etc/passwd', name);
  const uid = Number(row?.[2] ?? name);
  const gid = Number(group ? (findRow('/etc/group', group)?.[2] ?? group) : (row?.[3] ?? uid));
  if (!Number.isInteger(uid) || !Number.isInteger(gid)) {
    throw new Refusal('image', `The image has no user "${user}". Name one that it has, or leave sandbox.user out.`);
  }
  return { uid, gid, home: row?.[5] };
}

/** The agent's account. */
export function findAccount({ user, root }: Pick<Layout, 'user' | 'root'>): Account {
  const { uid, gid, home } = lookUpAccount(user ?? String(DEFAULT_UID));
  if (uid === 0 && !root) {
    throw new Refusal('image', `The user "${user}" is root under another name. To allow that, set sandbox.user: root.`);
  }
  if (uid === VERIFIER.uid || uid === TOOL_HOST.uid) {
    const reason = 'who could reach tool state and hidden tests';
    throw new Refusal('image', `The agent cannot run as "${user}", ${reason}. Leave sandbox.user out.`);
  }
  // Root's group may write to much of an image.
  return { uid, gid: gid === 0 && user === undefined ? uid : gid, home };
}

function findRow(path: string, nameOrId: string): string[] | undefined {
  const rows = (attempt(() => readFileSync(path, 'utf8')) ?? '').split('\n').map((line) => line.split(':'));
  return rows.find((row) => row[0] === nameOrId || row[2] === nameOrId);
}
