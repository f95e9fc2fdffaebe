import { resolve } from 'node:path';
import { Changes } from './changes.ts';
import type { ChannelMessage } from './channel.ts';
import { Commands } from './commands.ts';
import { putEntries, readStart, writeWhole } from './files.ts';
import type { Send } from './frames.ts';
import { installExitGuards } from './guard/install.ts';
import { ProtectedFiles } from './guard/protected-files.ts';
import { Health } from './health.ts';
import { redirectHosts } from './hosts.ts';
import { Listing } from './listing.ts';
import { killAll } from './processes.ts';
import {
  type Call,
  type EntryHeader,
  type ExecParams,
  type Guard,
  type Methods,
  type OpenParams,
  Refusal,
  type Reply,
} from './protocol.ts';
import { Relay } from './relay.ts';
import { appendSealed, SealedFiles } from './sealed.ts';
import { openSharedWorkspace, type SharedWorkspace, shareWorkspace } from './shared-workspace.ts';
import { ToolClient } from './tool-client.ts';
import { asUser, type User, VERIFIER } from './users.ts';
import { Watch } from './watch.ts';
import { Workspace } from './workspace.ts';

export type SessionCall = Call<Exclude<keyof Methods, 'open' | 'adopt'>>;

/** Handles the worker's calls to an open sandbox. */
export class Session {
  readonly health: Health;
  readonly #send: Send;
  readonly #relay: Relay;
  readonly #workspace: Workspace;
  #commands: Commands | undefined;
  readonly #watch: Watch;
  #tools: ToolClient | undefined;
  readonly #sealed: SealedFiles;
  readonly #shared: SharedWorkspace | undefined;
  readonly #listing: Listing;
  readonly #changes: Changes;
  #protected: ProtectedFiles | undefined;

  constructor(params: OpenParams, send: Send) {
    this.#sealed = new SealedFiles(params.sealed ?? []);
    if (params.workspaceLayerBytes) this.#shared = openSharedWorkspace(params.workdir);
    this.#workspace = new Workspace(params);
    this.#listing = new Listing(this.#workspace.path, this.#shared?.index);
    this.#changes = new Changes(this.#listing);
    this.#send = send;
    this.#relay = new Relay(send);
    const users = [this.#workspace.agent, VERIFIER];
    this.health = new Health(params, users, () => this.#tools?.tookMemory(params.memoryBytes) ?? false, send);
    this.#watch = new Watch(users, this.health, send);
  }

  relay(message: ChannelMessage, body: Buffer): void {
    this.#relay.receive(message, body);
    if (message.event === 'data') this.#watch.checkSoon();
  }

  async answer(call: SessionCall, body: Buffer): Promise<Reply> {
    try {
      return await this.#answer(call, body);
    } catch (error) {
      // Root can remove what the supervisor works with. That must fail the trial, and not earn it another try.
      if (this.#workspace.rootAgent && !(error instanceof Refusal)) {
        const message = `The agent, as root, damaged its sandbox: ${(error as Error).message}`;
        this.#send({ type: 'broken', cause: 'crashed', message });
      }
      throw error;
    }
  }

  async #answer(call: SessionCall, body: Buffer): Promise<Reply> {
    const { agent, path: root } = this.#workspace;
    switch (call.method) {
      case 'exec':
        return call.params.guard ? this.#verify(call.params, call.params.guard, body) : this.#run(call.params, body);
      case 'putFiles': {
        const { folder, owner } = this.#workspace.placeOf(call.params.place);
        onFiles(owner, () => putEntries(folder, call.params.entries, body));
        return {};
      }
      case 'putSealedFiles': {
        const { folder, owner } = this.#workspace.placeOf(call.params.place);
        this.#sealed.readFrames(call.params.name, (entries, data) =>
          onFiles(owner, () => putEntries(folder, entries as EntryHeader[], data)),
        );
        return {};
      }
      case 'appendSealed':
        appendSealed(call.params.name, body);
        return {};
      case 'shareWorkspace':
        shareWorkspace(root);
        return {};
      case 'readFile': {
        const { path, maxBytes } = call.params;
        const { data, truncated } = onFiles(agent, () => readStart(resolve(root, path), maxBytes));
        return { value: { truncated }, body: data };
      }
      case 'writeFile':
        onFiles(agent, () => writeWhole(resolve(root, call.params.path), body));
        return {};
      case 'protectTests':
        this.#protected = new ProtectedFiles(this.#listing, agent, call.params.command, this.#shared);
        return {};
      case 'markWorkspace':
        asUser(agent, () => this.#changes.mark());
        return {};
      case 'changedFiles':
        return { value: asUser(agent, () => this.#changes.list()) };
      case 'killAgent':
        await killAll(agent);
        this.#workspace.forgetAgentHome();
        return {};
      case 'connect':
        await this.#relay.connect(call.params.listener, call.params.port);
        return {};
      case 'listen':
        return { value: await this.#relay.listen(call.params.listener, call.params.port) };
      case 'redirectHosts':
        redirectHosts(call.params);
        return {};
      default: {
        const sealed = call.method === 'loadFixture' && call.params.sealed;
        this.#tools ??= new ToolClient();
        return this.#tools.ask(call, sealed ? this.#sealed.read(sealed) : body);
      }
    }
  }

  #run(params: ExecParams, stdin: Buffer): Promise<Reply> {
    this.#commands ??= new Commands(this.#workspace);
    return this.#watch.follow(this.#commands.run(params, stdin));
  }

  async #verify(params: ExecParams, guard: Guard, stdin: Buffer): Promise<Reply> {
    const files = this.#protected;
    if (!files) throw new Error('The tests were not saved before the agent began');
    const { path: workspace } = this.#workspace;
    const env = { ...this.#workspace.envOf(params.as), ...params.env };
    files.checkCopies();
    const { restored, doubtful, testScripts } = refusing(() => files.restore(guard, (env.PATH ?? '').split(':')));
    const { folder } = this.#workspace.placeOf(guard.hiddenIn ?? 'workspace');
    const tests = [
      ...guard.hiddenFiles.map((path) => resolve(folder, path)),
      ...testScripts.map((path) => resolve(workspace, path)),
    ];
    const settings = { workspace, tests, since: files.savedAt };
    const guardEnv = installExitGuards(settings, guard, this.#workspace.userOf(params.as), env);
    const reply = await this.#run({ ...params, env: { ...params.env, ...guardEnv } }, stdin);
    return { ...reply, value: { ...(reply.value as object), restored, doubtful } };
  }
}

function onFiles<T>(user: User, act: () => T): T {
  return refusing(() => asUser(user, act));
}

function refusing<T>(act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw new Refusal('files', (error as Error).message);
  }
}
