import { resolve } from 'node:path';
import { changesSince, type Mark, markFiles } from './changes.ts';
import type { ChannelMessage } from './channel.ts';
import { Commands } from './commands.ts';
import { putEntries, readStart, writeWhole } from './files.ts';
import type { Send } from './frames.ts';
import { Health } from './health.ts';
import { killAll } from './processes.ts';
import { type Call, type Methods, type OpenParams, Refusal, type Reply } from './protocol.ts';
import { Relay } from './relay.ts';
import { ToolClient } from './tool-client.ts';
import { asUser, type User, VERIFIER } from './users.ts';
import { Watch } from './watch.ts';
import { Workspace } from './workspace.ts';

export type SessionCall = Call<Exclude<keyof Methods, 'open' | 'adopt'>>;

/** All that the worker can ask of an open sandbox. */
export class Session {
  readonly health: Health;
  readonly #relay: Relay;
  readonly #workspace: Workspace;
  #commands: Commands | undefined;
  readonly #watch: Watch;
  #tools: ToolClient | undefined;
  #mark: Mark = new Map();

  constructor(params: OpenParams, send: Send) {
    this.#workspace = new Workspace(params);
    this.#relay = new Relay(send);
    const users = [this.#workspace.agent, VERIFIER];
    this.health = new Health(params, users, () => this.#tools?.tookMemory(params.memoryBytes) ?? false, send);
    this.#watch = new Watch(users, this.health, send);
  }

  relay(message: ChannelMessage, body: Buffer): void {
    this.#relay.receive(message, body);
    if (message.event === 'data') this.#watch.lookSoon();
  }

  async answer(call: SessionCall, body: Buffer): Promise<Reply> {
    const { agent, path: root } = this.#workspace;
    switch (call.method) {
      case 'exec':
        this.#commands ??= new Commands(this.#workspace);
        return this.#watch.follow(this.#commands.run(call.params, body));
      case 'putFiles': {
        const { folder, owner } = this.#workspace.placeOf(call.params.place);
        onFiles(owner, () => putEntries(folder, call.params.entries, body));
        return {};
      }
      case 'readFile': {
        const { path, maxBytes } = call.params;
        const { data, truncated } = onFiles(agent, () => readStart(resolve(root, path), maxBytes));
        return { value: { truncated }, body: data };
      }
      case 'writeFile':
        onFiles(agent, () => writeWhole(resolve(root, call.params.path), body));
        return {};
      case 'markWorkspace':
        this.#mark = asUser(agent, () => markFiles(root));
        return {};
      case 'changedFiles':
        return { value: asUser(agent, () => changesSince(this.#mark, root)) };
      case 'killAgent':
        await killAll(agent);
        this.#workspace.forgetAgentHome();
        return {};
      case 'listen':
        return { value: await this.#relay.listen(call.params.listener) };
      default:
        this.#tools ??= new ToolClient();
        return this.#tools.ask(call, body);
    }
  }
}

function onFiles<T>(user: User, act: () => T): T {
  try {
    return asUser(user, act);
  } catch (error) {
    throw new Refusal('files', (error as Error).message);
  }
}
