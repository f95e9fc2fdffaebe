import type { Duplex } from 'node:stream';
import type { Guard, Role } from '../../sandbox-images/supervisor/protocol.ts';
import type { FileEntry, Files, LargeBlob, OpenBlob } from '../schemas/files.ts';
import type { FrozenRuntime, ImageStore } from '../schemas/images.ts';
import type { Json, JsonObject } from '../schemas/json.ts';
import type { SandboxSettings, Task } from '../schemas/task.ts';
import type { ToolSpec } from '../schemas/tools.ts';
import type { ChangedFile } from '../schemas/trace.ts';
import type { Trust } from './intercept/trust.ts';
import type { PreparedService, TrialService } from './trial-services/types.ts';

/** What decides a sandbox's image. With neither `image` nor `dockerfile`, the base is the default image. */
export interface ImageSpec extends Pick<SandboxSettings, 'image' | 'dockerfile' | 'platform'> {
  /** No agent runs in a service's image, so it needs no shell and no workspace. */
  forService?: boolean;
  /** Run once on the base, as root, with network, at build time, in a copy of `files`. */
  install?: { command: string; files?: Files };
}

/** A folder or a fixture that is too large to send to every trial. */
export interface LargeInput {
  use: Place | 'fixture';
  blob: string;
  content: LargeBlob;
}

export interface SandboxOptions {
  runId: string;
  /** An id from `prepareImage`. */
  image: string;
  /** Left out, it is this build's supervisor on this engine's default image. */
  runtime?: FrozenRuntime;
  settings: SandboxSettings;
  /** The verifier's hidden files will lie beside the agent's live processes, which a root agent must not read. */
  hidesFromAgent?: boolean;
  /** The engine keeps these in layers of the image where it can, and `putFolder` and `loadTools` then send nothing. */
  largeInputs?: readonly LargeInput[];
  /** They are ready by the time the sandbox has started, and end with it. */
  services?: readonly PreparedService[];
  signal: AbortSignal;
}

/** A copy on this machine, which may be removed once it is disposed of. */
export interface OpenFolder extends Disposable {
  path: string;
}

export interface Engine {
  /** The memory of the machine that runs the containers. */
  readonly memoryMb: number;
  /** How many sandboxes are waiting for their turn to start. */
  readonly queuedStarts: number;
  /** Pulls or builds, cached by content, and gives the image's id. An image that cannot serve is a UsageError. */
  prepareImage(spec: ImageSpec, openBlob: OpenBlob): Promise<string>;
  /** Loads a suite's tools in a sandbox of their own. Tools that do not load, or are malformed, are a UsageError. */
  describeTools(bundle: Buffer): Promise<ToolSpec[]>;
  /** Runs services beside an empty sandbox for as long as `use` takes. One that breaks is a UsageError. */
  withServices<T>(
    services: readonly PreparedService[],
    use: (running: readonly TrialService[]) => Promise<T>,
  ): Promise<T>;
  /** Gives the id of an image that holds a flat folder. `fill` writes its files, unless `content` has one already. */
  keepFolder(content: unknown, fill: (folder: string) => Promise<void>): Promise<string>;
  openFolder(id: string): Promise<OpenFolder>;
  /** The id of the default image, from which every sandbox gets its Node. */
  runtimeImage(): Promise<string>;
  /** Rejects with a Fault unless the engine has the image, or gets it from the image store, and can run it if it is the runtime's. */
  obtainImage(id: string, runtime?: FrozenRuntime): Promise<void>;
  /** Lets other engines get an image from the image store, by this id. */
  shareImage(id: string, imageStore: ImageStore): Promise<void>;
  /** Rejects with a Fault unless the engine answers and, given a runtime, starts an empty sandbox on it. */
  check(runtime?: FrozenRuntime): Promise<void>;
  start(options: SandboxOptions): Promise<Sandbox>;
  /** Removes old layers of large inputs, and sandboxes whose worker is gone, but never another live worker's. */
  sweep(): Promise<void>;
  /** Removes the layers of large inputs that no sandbox uses, and gives their number. */
  removeFileLayers(options: { dryRun?: boolean }): Promise<number>;
  /** Resolves once every sandbox that this engine started is removed. */
  close(): Promise<void>;
}

export type { Guard };

export interface ExecOptions {
  /** A shell command, run in the workspace; or a script for passk's own Node, which every sandbox has. */
  command: string | { node: string; args?: string[] };
  /** `verifier` is a second unprivileged user, who alone can read the `hidden` place. Default: `agent`. */
  as?: 'agent' | 'verifier';
  stdin?: string;
  env?: Record<string, string>;
  /** Ends the command and all that it started. */
  timeoutSeconds?: number;
  /** For each stream. Past it, the start and the end are kept. */
  maxOutputBytes: number;
  /** For a verifier. It needs an earlier call of `protectTests`. */
  guard?: Guard;
}

export interface ExecResult {
  /** 128 plus the signal's number where a signal ended it. */
  exitCode: number;
  stdout: Buffer;
  stderr: Buffer;
  truncated: boolean;
  timedOut: boolean;
  /** With `guard`: the tests and runner files whose changes were undone first. */
  restored?: string[];
  /** Changed scripts that a guard left alone, since each may be either a test or the agent's program. */
  doubtful?: string[];
}

/** `workspace` is the agent's to write. `agent` holds an own agent's files. `hidden` is the verifier's. */
export type Place = 'workspace' | 'agent' | 'hidden';

export type SuiteToolResult =
  { outcome: 'ok'; value: Json } | { outcome: 'tool_error' | 'invalid_arguments'; message: string; status?: number };

/** An error from the sandbox's file system: a missing file, a full disk, a folder in the way. */
export class FileRefused extends Error {
  override readonly name = 'FileRefused';
}

/**
 * One trial's container. Every method rejects with an AgentStop where the agent broke the sandbox, with a Fault where
 * something else did, and with the reason of the options' `signal` once that has fired.
 */
export interface Sandbox extends AsyncDisposable {
  readonly paths: Record<Place, string>;
  /** Whether the workspace is a file system of its own, as a large one that trials share is. */
  readonly mountsWorkspace: boolean;
  readonly services: readonly TrialService[];
  /** Fires, with that AgentStop or Fault as its reason, as soon as the sandbox breaks or runs out of memory. */
  readonly broken: AbortSignal;
  /** Returns when the command's own process exits, whatever it left running. It may first queue for a core. */
  exec(options: ExecOptions): Promise<ExecResult>;
  /** To be awaited before a running command is handed more work, such as a model's reply. */
  awaitCore(onQueued?: () => void): Promise<void>;
  /** From now on, `pause` is called when a command has to queue, and the function that it returns when the command starts. */
  whileQueued(pause: () => () => void): void;
  /** Replaces whatever lies at the entries' paths, links and linked parents included. */
  putFiles(place: Place, entries: readonly FileEntry[]): Promise<void>;
  /** As `putFiles`, for files of any size. `use` is `hidden` for a verifier's files, in whichever place. */
  putFolder(place: Place, files: Files, openBlob: OpenBlob, use?: Place): Promise<void>;
  /** Both act with the agent's rights, on a path relative to the workspace or absolute. They may throw FileRefused. */
  readFile(path: string, maxBytes: number): Promise<{ data: Buffer; truncated: boolean }>;
  writeFile(path: string, data: Buffer): Promise<void>;
  /** Keeps a copy of the workspace's tests and runner configuration, which a command with `guard` restores. */
  protectTests(command?: string): Promise<void>;
  /** Records the state of the workspace, for `changedFiles`. A second call also keeps what has changed since the first. */
  markWorkspace(): Promise<void>;
  changedFiles(): Promise<ChangedFile[]>;
  /** Ends every process of the agent, and resolves once they are dead. Commands under way return. */
  killAgent(): Promise<void>;
  loadTools(bundle: Buffer, fixtures: Task['fixtures'], openBlob: OpenBlob): Promise<void>;
  /** `approved` is for a tool with `approves`. */
  callTool(name: string, args: JsonObject, approved?: boolean): Promise<SuiteToolResult>;
  /** Only the changes cross the stream, so the result shares its other parts with `first`, the state at the start. */
  toolState(first: JsonObject): Promise<JsonObject>;
  /** Connects to a port on the sandbox's loopback. Undefined where nothing listens there. */
  connect(port: number): Promise<Duplex | undefined>;
  /** Listens on the sandbox's loopback, hands over each connection, and gives the port. */
  listen(onConnection: (connection: Duplex) => void): Promise<number>;
  /** The same on a given port. False where that port is in use. */
  listenOn(port: number, onConnection: (connection: Duplex) => void): Promise<boolean>;
  /** Makes the hosts resolve to loopback, and has the role's later commands trust the certificate. See `intercept`. */
  redirectHosts(hosts: readonly string[], certificate: string, trustedBy: Role, trust: Trust): Promise<void>;
}
