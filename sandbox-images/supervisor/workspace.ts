import {
  appendFileSync,
  chmodSync,
  chownSync,
  existsSync,
  lchownSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import {
  AGENT_FOLDER,
  HIDDEN_FOLDER,
  INSTALL_FOLDER,
  INSTALL_HOME,
  type Layout,
  type OpenParams,
  type Place,
  Refusal,
  type Role,
  SCRATCH,
} from './protocol.ts';
import { RootAgent } from './root/root-agent.ts';
import { type Account, asUser, attempt, dropGroups, findAccount, type User, VERIFIER } from './users.ts';
import { walk } from './walk.ts';

const OPEN_TO_ALL = 0o1777;
const SYSTEM_FOLDERS = ['/etc', '/lib', '/lib64', '/opt', '/tmp', '/usr'];

/** Prepares an image for an unprivileged agent. It is slow on a large repository, so the worker keeps the result. */
export function adoptImage({ workdir, user, root, env }: Layout): void {
  const agent = findAccount({ user, root });
  mkdirSync(workdir, { recursive: true });
  if (realpathSync(workdir) === '/') {
    throw new Refusal('image', 'The workdir cannot be the root folder. Set sandbox.workdir.');
  }
  const ownFolders = agent.uid === 0 ? [] : [workdir, AGENT_FOLDER, INSTALL_HOME].filter(existsSync);
  for (const folder of ownFolders) chownTree(folder, agent);
  const programFolders = (env.PATH ?? '').split(':').filter((folder) => folder.startsWith('/'));
  for (const folder of [workdir, ...programFolders]) makeSearchable(folder);
  // The agent may make top-level folders, but none from which a verifier would take programs or libraries.
  for (const folder of [...SYSTEM_FOLDERS, ...programFolders]) attempt(() => mkdirSync(`/${folder.split('/')[1]}`));
  chmodSync('/tmp', OPEN_TO_ALL);
  if (agent.home === undefined) addAccount('agent', agent);
  addAccount('verifier', VERIFIER);
}

export function chownTree(folder: string, { uid, gid }: User): void {
  chownSync(folder, uid, gid);
  for (const { path, stats } of walk(folder)) {
    if (stats.uid !== uid) lchownSync(`${folder}/${path}`, uid, gid);
  }
}

/** Images that run as root often keep a repository or a tool chain under /root. */
function makeSearchable(path: string): void {
  for (let folder = attempt(() => realpathSync(path)) ?? '/'; folder !== '/'; folder = dirname(folder)) {
    const { mode } = statSync(folder);
    if ((mode & 0o001) === 0) chmodSync(folder, mode | 0o011);
  }
}

function addAccount(name: string, { uid, gid }: User): void {
  const lines = attempt(() => readFileSync('/etc/passwd', 'utf8')) ?? '';
  const separator = lines === '' || lines.endsWith('\n') ? '' : '\n';
  appendFileSync('/etc/passwd', `${separator}${name}:x:${uid}:${gid}::/nonexistent:/bin/sh\n`);
}

function makeFolder(path: string, { uid, gid }: User, mode: number): string {
  mkdirSync(path, { recursive: true, mode });
  chownSync(path, uid, gid);
  return path;
}

/** The users of this sandbox, with their folders and environments. */
export class Workspace {
  readonly path: string;
  readonly agent: Account;
  readonly rootAgent: RootAgent | undefined;
  readonly #env: Record<string, string>;
  readonly #homes = new Map<Role, string>();
  readonly #places = new Set<Place>(['workspace']);
  #homesMade = 0;
  #enteredInode: number | undefined;

  constructor({ workdir, user, env, ownImage, root, hostNames = [] }: OpenParams) {
    dropGroups();
    process.umask(0o022);
    this.agent = findAccount({ user, root });
    this.path = realpathSync.native(workdir);
    this.#env = env;
    if (!root && statSync(this.path).uid !== this.agent.uid) chownTree(this.path, this.agent);
    mkdirSync(SCRATCH, { recursive: true });
    makeFolder(HIDDEN_FOLDER, VERIFIER, 0o700);
    // Tasks that were written for root expect to make folders such as /app and /logs.
    if (ownImage && !root) chmodSync('/', OPEN_TO_ALL);
    this.rootAgent = root && new RootAgent(root);
    writeHosts(hostNames);
    const homes = ownImage || root ? [INSTALL_HOME, env.HOME, this.agent.home] : [INSTALL_HOME];
    const home = homes.find((path) => path && statSync(path, { throwIfNoEntry: false })?.uid === this.agent.uid);
    if (home) this.#homes.set('agent', home);
  }

  userOf(role: Role): User {
    return role === 'agent' ? this.agent : VERIFIER;
  }

  /** Commands inherit the folder. Node's `cwd` option would enter it as root, wherever the agent had made it lead. */
  enter(user: User): void {
    const inode = attempt(() => statSync(this.path).ino);
    if (inode !== undefined && inode === this.#enteredInode) return;
    asUser(user, () => process.chdir(this.path));
    this.#enteredInode = inode;
  }

  envOf(role: Role): Record<string, string> {
    const home = this.#homes.get(role) ?? makeFolder(`${SCRATCH}/home-${this.#homesMade++}`, this.userOf(role), 0o700);
    this.#homes.set(role, home);
    return { ...this.#env, HOME: home };
  }

  /** Later commands get an empty HOME, without the start-up files and user packages that the agent left in its own. */
  forgetAgentHome(): void {
    // Root could leave them anywhere, and images keep their tool chains in root's home.
    if (!this.rootAgent) this.#homes.delete('agent');
  }

  placeOf(place: Place): { folder: string; owner: User } {
    if (place === 'hidden') return { folder: HIDDEN_FOLDER, owner: VERIFIER };
    if (!this.#places.has(place)) {
      mkdirSync(INSTALL_FOLDER, { recursive: true });
      makeFolder(AGENT_FOLDER, this.agent, 0o755);
      this.#places.add(place);
    }
    return { folder: place === 'agent' ? AGENT_FOLDER : this.path, owner: this.agent };
  }
}

/** A container with networking disabled gets an empty hosts file. */
export function writeHosts(names: readonly string[]): void {
  const hosts = `127.0.0.1 ${['localhost', 'sandbox', ...names].join(' ')}\n::1 ip6-localhost\n`;
  // Replacing the file spares the overlay a copy. Engines that mount one of their own refuse that.
  attempt(() => unlinkSync('/etc/hosts'));
  writeFileSync('/etc/hosts', hosts);
}
