// What the worker and the supervisor agree on. The worker checks all that it receives: see sandbox/messages.ts.

export const RUNTIME_VOLUME = '/.passk';
export const RUNTIME = `${RUNTIME_VOLUME}/runtime`;
const LOADER = [`${RUNTIME}/loader`, '--inhibit-cache', '--library-path', RUNTIME] as const;
/** passk's own Node, started through its own loader so that it needs nothing of the image. */
export const NODE = [...LOADER, `${RUNTIME}/node`] as const;
/** Takes a program's name. Any flag of V8's own would make Node throw away its code cache. */
export const START = [...NODE, '--v8-pool-size=1', `${RUNTIME}/start.cjs`] as const;
/** For the system calls that Node lacks. It has no modules. */
export const PERL = [...LOADER, `${RUNTIME}/perl`] as const;
export const MKFIFO = `${RUNTIME}/mkfifo`;

/** Made anew in each sandbox: homes, hidden files and pipes. */
export const SCRATCH = '/passk';
export const HIDDEN_FOLDER = `${SCRATCH}/hidden`;
/** The certificate of the authority that vouches for redirected hosts. */
export const AUTHORITY_FILE = `${SCRATCH}/authority.pem`;
/** What a version's `install` leaves lies here, in the image. */
export const INSTALL_FOLDER = '/opt/passk';
export const AGENT_FOLDER = `${INSTALL_FOLDER}/agent`;
export const INSTALL_HOME = `${INSTALL_FOLDER}/home`;

export const MOUNT_LINKS_FOLDER = '/.passk-mounts';
/**
 * Links to the workdir in a shared workspace's image, through which three volumes are mounted in that one place.
 * Engines mount the longest path last, which puts the overlay on top.
 */
export const MOUNT_LINKS = {
  lower: `${MOUNT_LINKS_FOLDER}/lower`,
  work: `${MOUNT_LINKS_FOLDER}/work`,
  overlay: `${MOUNT_LINKS_FOLDER}/last/overlay`,
};

/** A supervisor that hears nothing from its worker for this long exits. */
export const LEASE_MS = 180_000;
export const MAX_FRAME_BYTES = 64 * 2 ** 20;
export const MAX_CONNECTIONS = 128;

export type Role = 'agent' | 'verifier';
export type Place = 'workspace' | 'agent' | 'hidden';

/** A root agent is `bound_by_owners` where its processes must not read the hidden files of a verifier beside them. */
export type RootKind = 'full' | 'bound_by_owners';

/** What a root agent may do, with each capability's bit. Without KILL or SYS_PTRACE it cannot reach another user's process. */
export const ROOT_CAPABILITIES = {
  CHOWN: 0,
  DAC_OVERRIDE: 1,
  FOWNER: 3,
  FSETID: 4,
  SETGID: 6,
  SETUID: 7,
  NET_BIND_SERVICE: 10,
  SYS_CHROOT: 18,
  AUDIT_WRITE: 29,
};

export interface Layout {
  workdir: string;
  /** A name or a number, with an optional `:group`. Without one, the agent is user 1000. */
  user: string | undefined;
  /** Set where that user is root. */
  root?: RootKind;
  /** The image's environment. */
  env: Record<string, string>;
}

export interface OpenParams extends Layout {
  ownImage: boolean;
  /** Further names for the loopback address. */
  hostNames?: string[];
  memoryBytes: number;
  diskBytes: number;
  /** Folders that are held in memory, and have a size of their own. */
  capped: string[];
  /** The image's VOLUMEs, which the engine leaves out of a container's size. */
  volumes: string[];
  /** The names of the image's sealed files. */
  sealed?: string[];
  /** The size of the task's files, where they are the lower layer of a shared workspace. They count toward the disk. */
  workspaceLayerBytes?: number;
}

/** Marks a command as a verifier, whose verdict must not rest on the agent's changes to tests or on an early exit. */
export interface Guard {
  /** The verifier's command and shell scripts, and the task's prompt. A file that they name was asked for. */
  command: string;
  prompt: string;
  /** Relative to `hiddenIn`, which is the workspace unless given. */
  hiddenFiles: string[];
  hiddenIn?: Place;
  /** Regular expressions for the paths that the agent may change. */
  editable: string[];
  /** Lists the files to restore, but leaves them as they are. */
  dryRun?: boolean;
  /** Also restores the scripts that may be either a test or the agent's program. */
  restoreDoubtful?: boolean;
}

export interface ExecParams {
  command: string | { node: string; args?: string[] };
  as: Role;
  env: Record<string, string>;
  timeoutSeconds: number | undefined;
  maxOutputBytes: number;
  guard?: Guard;
}

/** A file's bytes follow in the frame's body, in the entries' order. With `append`, they continue the file. */
export type EntryHeader =
  | { type: 'file'; path: string; bytes: number; executable: boolean; append?: true }
  | { type: 'link'; path: string; target: string }
  | { type: 'folder'; path: string };

type NoParams = Record<string, never>;

/** The supervisor's methods, by their parameters. */
export interface Methods {
  adopt: Layout;
  open: OpenParams;
  exec: ExecParams;
  putFiles: { place: Place; entries: EntryHeader[] };
  putSealedFiles: { place: Place; name: string };
  appendSealed: { name: string };
  shareWorkspace: NoParams;
  readFile: { path: string; maxBytes: number };
  writeFile: { path: string };
  protectTests: { command: string };
  markWorkspace: NoParams;
  changedFiles: NoParams;
  killAgent: NoParams;
  /** The fixture's JSON is the frame's body, or else a sealed file. */
  loadFixture: { name: string; sealed?: string };
  loadTools: NoParams;
  describeTools: NoParams;
  callTool: { name: string; args: unknown; approved?: boolean };
  stateChanges: NoParams;
  connect: { listener: number; port: number };
  /** Without `port`, any free one. Gives the port, or null where it is in use. */
  listen: { listener: number; port?: number };
  redirectHosts: { hosts: readonly string[]; certificate: string };
}

export type Call<Method extends keyof Methods = keyof Methods> = {
  [Name in Method]: { type: 'call'; id: number; method: Name; params: Methods[Name] };
}[Method];

export interface Reply {
  value?: unknown;
  body?: Buffer;
}

/**
 * `files` is a file system error. `image` and `tools` mean that the suite's image or tools are at fault. `hang` means
 * that a call of the agent's has stopped the tools for good.
 */
export const REFUSALS = ['files', 'image', 'tools', 'call'] as const;

export class Refusal extends Error {
  readonly kind: (typeof REFUSALS)[number];

  constructor(kind: (typeof REFUSALS)[number], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The first two are the agent's doing. */
export const BREAKAGES = ['out_of_memory', 'crashed', 'tools', 'host'] as const;

export interface Breakage {
  cause: (typeof BREAKAGES)[number];
  message: string;
}
