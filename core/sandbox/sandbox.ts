import type { Duplex } from 'node:stream';
import { z } from 'zod';
import {
  AGENT_FOLDER,
  type Breakage,
  HIDDEN_FOLDER,
  MAX_FRAME_BYTES,
  type Methods,
  Refusal,
  type Role,
} from '../../sandbox-images/supervisor/protocol.ts';
import { AgentStop } from '../schemas/errors.ts';
import type { FileEntry, Files, OpenBlob } from '../schemas/files.ts';
import { type JsonObject, jsonObjectSchema, jsonSchema } from '../schemas/json.ts';
import { applyPatch } from '../schemas/patch.ts';
import type { Task } from '../schemas/task.ts';
import { type ChangedFile, changedFileSchema } from '../schemas/trace.ts';
import { streamed, streamFiles } from '../util/archive.ts';
import { readWhole } from '../util/blobs.ts';
import type { RunningContainer } from './backend.ts';
import { type Batch, batchesOf } from './batches.ts';
import type { Cores } from './cores.ts';
import { sandboxFault } from './docker-errors.ts';
import { type Trust, trustEnv } from './intercept/trust.ts';
import { Link, type Notice } from './link.ts';
import type { SandboxPlan } from './plan.ts';
import type { TrialService } from './trial-services/types.ts';
import {
  type ExecOptions,
  type ExecResult,
  FileRefused,
  type LargeInput,
  type Place,
  type Sandbox,
  type SuiteToolResult,
} from './types.ts';

/** The time-out of calls that run no command. Only a frozen engine takes this long. */
const ANSWER_TIMEOUT_SECONDS = 120;
const MAX_STREAM_BYTES = MAX_FRAME_BYTES / 2 - 1024;
const UNSEAL_TIMEOUT_SECONDS = 900;

const nothingSchema = z.undefined();
const exitSchema = z.object({
  exitCode: z.int(),
  timedOut: z.boolean(),
  truncated: z.boolean(),
  stdoutBytes: z.int(),
  restored: z.array(z.string()).optional(),
  doubtful: z.array(z.string()).optional(),
});
const readSchema = z.object({ truncated: z.boolean() });
const changesSchema = z.array(changedFileSchema);
const portSchema = z.int().min(1).max(65_535);
const toolResultSchema = z.union([
  z.object({ outcome: z.literal('ok'), value: jsonSchema }),
  z.object({
    outcome: z.enum(['tool_error', 'invalid_arguments']),
    message: z.string(),
    status: z.int().min(400).max(599).optional(),
  }),
]);

/** A sandbox on any backend: calls to its supervisor, and the one place that says who is to blame when it breaks. */
export class SupervisedSandbox implements Sandbox {
  readonly paths: Record<Place, string>;
  readonly mountsWorkspace: boolean;
  /** Variables for every command, on top of the image's. */
  env: Record<string, string> = {};
  services: readonly TrialService[] = [];
  readonly #breaking = new AbortController();
  readonly broken = this.#breaking.signal;
  readonly container: RunningContainer;
  readonly #plan: SandboxPlan;
  readonly #cores: Cores<Sandbox>;
  readonly #link: Link;
  /** The users whose commands trust the worker's authority. */
  readonly #trusting = new Map<Role, Trust>();
  /** Until something has run or been written on the agent's behalf, nothing can be its fault. */
  #agentHasActed = false;
  #diskCheck: Promise<void> | undefined;
  /** The size of files that were put in after the agent began, such as hidden tests. They are not the agent's. */
  #exemptBytes = 0;
  #commands = 0;
  #toolCalls = 0;
  /** The wait for one of the engine's cores, while it lasts. */
  #queued: Promise<void> | undefined;
  #pause: (() => () => void) | undefined;

  constructor(container: RunningContainer, plan: SandboxPlan, cores: Cores<Sandbox>, signal?: AbortSignal) {
    this.paths = { workspace: plan.workdir, agent: AGENT_FOLDER, hidden: HIDDEN_FOLDER };
    this.mountsWorkspace = plan.workspaceVolume !== undefined;
    this.container = container;
    this.#plan = plan;
    this.#cores = cores;
    this.#link = new Link(container, {
      onNotice: (notice) => this.#onNotice(notice),
      onLost: (stderr) => void this.#explainLoss(stderr),
    });
    const onAbort = (): void => this.#link.close(signal?.reason);
    this.#link.closed.addEventListener('abort', () => {
      const { reason } = this.#link.closed;
      signal?.removeEventListener('abort', onAbort);
      cores.leave(this);
      container.remove();
      if (reason !== DISPOSED && reason !== signal?.reason) this.#breaking.abort(reason);
    });
    if (signal?.aborted) onAbort();
    else signal?.addEventListener('abort', onAbort);
  }

  /** Fires once the sandbox has ended, for whatever reason. */
  get closed(): AbortSignal {
    return this.#link.closed;
  }

  async exec(options: ExecOptions): Promise<ExecResult> {
    const { command, as = 'agent', env = {}, stdin = '', timeoutSeconds, guard } = options;
    const variables = { ...this.env, ...env };
    const trust = this.#trusting.get(as);
    const params = {
      command,
      as,
      env: { ...variables, ...(trust && trustEnv(trust, { ...this.#plan.env, ...variables })) },
      timeoutSeconds,
      guard,
      maxOutputBytes: Math.min(options.maxOutputBytes, MAX_STREAM_BYTES),
    };
    const answerSeconds = (timeoutSeconds ?? Number.POSITIVE_INFINITY) + ANSWER_TIMEOUT_SECONDS;
    this.closed.throwIfAborted();
    // A command that a running one waits for does not queue: an own agent's time-outs would run meanwhile.
    if (this.#commands++ === 0) this.#queueForCore();
    try {
      await this.#queued;
      this.#agentHasActed = true;
      const { value, body } = await this.ask('exec', params, exitSchema, { body: Buffer.from(stdin), answerSeconds });
      const { stdoutBytes, ...exit } = value;
      return { ...exit, stdout: body.subarray(0, stdoutBytes), stderr: body.subarray(stdoutBytes) };
    } finally {
      if (--this.#commands === 0) this.#cores.markIdle(this);
    }
  }

  async awaitCore(onQueued?: () => void): Promise<void> {
    if (this.#commands === 0) return;
    this.#queueForCore();
    if (this.#queued) onQueued?.();
    await this.#queued;
  }

  whileQueued(pause: () => () => void): void {
    this.#pause = pause;
  }

  putFiles(place: Place, entries: readonly FileEntry[]): Promise<void> {
    return this.putBatches(place, batchesOf(entries.map(streamed)));
  }

  async putFolder(place: Place, files: Files, openBlob: OpenBlob, use: Place = place): Promise<void> {
    const blob = 'archive' in files ? files.archive : '';
    if (!this.#isInImage({ use, blob })) return this.putBatches(place, batchesOf(streamFiles(files, openBlob)));
    if (use !== 'hidden') return;
    this.#exemptBytes += (await openBlob(blob)).length;
    const params = { place, name: sealedNameOf({ use, blob }) };
    await this.#putting(() =>
      this.ask('putSealedFiles', params, nothingSchema, { answerSeconds: UNSEAL_TIMEOUT_SECONDS }),
    );
  }

  putBatches(place: Place, batches: AsyncIterable<Batch>): Promise<void> {
    return this.#putting(async () => {
      for await (const { entries, body } of batches) {
        if (this.#agentHasActed) this.#exemptBytes += body.length;
        await this.ask('putFiles', { place, entries }, nothingSchema, { body });
      }
    });
  }

  #isInImage(input: Pick<LargeInput, 'use' | 'blob'>): boolean {
    return this.#plan.layers?.some(({ use, blob }) => use === input.use && blob === input.blob) ?? false;
  }

  async #putting(put: () => Promise<unknown>): Promise<void> {
    try {
      await put();
    } catch (error) {
      if (!(error instanceof FileRefused)) throw error;
      this.#blame({ cause: 'crashed', message: `Files could not be put in the sandbox: ${error.message}` });
      throw this.closed.reason;
    }
  }

  async readFile(path: string, maxBytes: number): Promise<{ data: Buffer; truncated: boolean }> {
    const params = { path, maxBytes: Math.min(maxBytes, MAX_STREAM_BYTES) };
    const { value, body } = await this.ask('readFile', params, readSchema);
    return { data: body, truncated: value.truncated };
  }

  async writeFile(path: string, data: Buffer): Promise<void> {
    this.#agentHasActed = true;
    await this.ask('writeFile', { path }, nothingSchema, { body: data });
  }

  async protectTests(command = ''): Promise<void> {
    await this.ask('protectTests', { command }, nothingSchema);
  }

  async markWorkspace(): Promise<void> {
    await this.ask('markWorkspace', {}, nothingSchema);
  }

  async changedFiles(): Promise<ChangedFile[]> {
    return (await this.ask('changedFiles', {}, changesSchema)).value;
  }

  async killAgent(): Promise<void> {
    // A verifier's environment must not depend on the kind of agent that ran before it.
    this.#trusting.delete('agent');
    // Otherwise a queued command would start after the kill, and could read the hidden files.
    await this.#queued;
    if (this.#agentHasActed) await this.ask('killAgent', {}, nothingSchema);
  }

  async loadTools(bundle: Buffer, fixtures: Task['fixtures'], openBlob: OpenBlob): Promise<void> {
    for (const [name, blob] of Object.entries(fixtures)) {
      const input = { use: 'fixture', blob } as const;
      if (this.#isInImage(input)) await this.ask('loadFixture', { name, sealed: sealedNameOf(input) }, nothingSchema);
      else await this.ask('loadFixture', { name }, nothingSchema, { body: await readWhole(await openBlob(blob)) });
    }
    await this.ask('loadTools', {}, nothingSchema, { body: bundle });
  }

  async callTool(name: string, args: JsonObject, approved?: boolean): Promise<SuiteToolResult> {
    this.#toolCalls++;
    try {
      return (await this.ask('callTool', { name, args, approved }, toolResultSchema)).value;
    } finally {
      this.#toolCalls--;
    }
  }

  async toolState(first: JsonObject): Promise<JsonObject> {
    const { value: patch } = await this.ask('stateChanges', {}, jsonObjectSchema);
    return jsonObjectSchema.parse(applyPatch(first, patch));
  }

  async connect(port: number): Promise<Duplex | undefined> {
    // The supervisor hands the connection over before it answers.
    const connections: Duplex[] = [];
    const listener = this.#link.addListener((connection) => connections.push(connection));
    await this.ask('connect', { listener, port }, nothingSchema);
    return connections.pop();
  }

  async listen(onConnection: (connection: Duplex) => void): Promise<number> {
    return (await this.ask('listen', { listener: this.#link.addListener(onConnection) }, portSchema)).value;
  }

  /** Breaks the sandbox, unless it has ended already. */
  fail(reason: unknown): void {
    this.#link.close(reason);
  }

  async listenOn(port: number, onConnection: (connection: Duplex) => void): Promise<boolean> {
    const params = { listener: this.#link.addListener(onConnection), port };
    return (await this.ask('listen', params, portSchema.nullable())).value !== null;
  }

  async redirectHosts(hosts: readonly string[], certificate: string, trustedBy: Role, trust: Trust): Promise<void> {
    await this.ask('redirectHosts', { hosts, certificate }, nothingSchema);
    if (this.#trusting.get(trustedBy) !== 'eager') this.#trusting.set(trustedBy, trust);
  }

  /** Returns at once: the container is removed in the background. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#link.close(DISPOSED);
  }

  /** Calls the supervisor. If no answer comes within `answerSeconds`, the sandbox is closed with a Fault. */
  async ask<Method extends keyof Methods, Value>(
    method: Method,
    params: Methods[Method],
    schema: z.ZodType<Value>,
    { body, answerSeconds = ANSWER_TIMEOUT_SECONDS }: { body?: Buffer; answerSeconds?: number } = {},
  ): Promise<{ value: Value; body: Buffer }> {
    // A root agent can cause this itself, so it gets no other try.
    const remedy = this.#plan.root && this.#agentHasActed ? 'give_up' : 'retry';
    const giveUp = (): void =>
      this.#link.close(sandboxFault(`The sandbox gave no answer in ${answerSeconds} seconds.`, remedy));
    const timer = answerSeconds * 1000 < 2 ** 31 ? setTimeout(giveUp, answerSeconds * 1000) : undefined;
    try {
      const answer = await this.#link.call<keyof Methods>(method, params, body).finally(() => this.#diskCheck);
      this.closed.throwIfAborted();
      const parsed = schema.safeParse(answer.value);
      if (!parsed.success) throw sandboxFault(`The sandbox gave a malformed answer to ${method}.`);
      return { value: parsed.data, body: answer.body };
    } catch (error) {
      if (!(error instanceof Refusal)) this.#link.close(error);
      else if (error.kind === 'call') this.#link.close(new AgentStop('crashed', error.message));
      else if (error.kind !== 'files') this.#link.close(sandboxFault(error.message, 'give_up', error));
      else if (!this.closed.aborted) throw new FileRefused(error.message);
      throw this.closed.reason;
    } finally {
      clearTimeout(timer);
    }
  }

  #queueForCore(): void {
    const admitted = !this.#queued && this.#cores.enter(this);
    if (!admitted) return;
    const resume = this.#pause?.();
    this.#queued = admitted.then(() => {
      this.#queued = undefined;
      resume?.();
    });
  }

  #onNotice(notice: Notice): void {
    if (notice.type === 'broken') this.#blame(notice);
    else if (notice.type === 'disk') this.#checkDisk(notice.volumeBytes);
    else if (notice.busy) this.#cores.markBusy(this);
    else this.#cores.markIdle(this);
  }

  #blame({ cause, message }: Breakage): void {
    if (cause === 'host') this.#link.close(sandboxFault(message));
    // The agent chooses a call's arguments, so another try would only hide what they did.
    else if (cause === 'tools' && this.#toolCalls > 0) this.#link.close(new AgentStop('out_of_memory', message));
    else if (cause === 'tools') this.#link.close(sandboxFault(message, 'give_up'));
    else if (this.#agentHasActed) this.#link.close(new AgentStop(cause, message));
    else this.#link.close(sandboxFault(`Before the agent began: ${message}`, 'give_up'));
  }

  async #explainLoss(stderr: string): Promise<void> {
    if ((await this.container.causeOfDeath()) === 'out_of_memory') {
      const limit = `${this.#plan.memoryBytes / 2 ** 20} MB of memory (sandbox.memory_mb)`;
      this.#blame({ cause: 'out_of_memory', message: `The sandbox was killed for exceeding its ${limit}.` });
    } else {
      this.#link.close(sandboxFault(`The sandbox was ended from outside, or its engine went away. ${stderr}`.trim()));
    }
  }

  #checkDisk(volumeBytes: number): void {
    const { diskBytes } = this.#plan;
    const measure = async (): Promise<void> => {
      const usedBytes = (await this.container.bytesWritten(this.closed)) + volumeBytes - this.#exemptBytes;
      if (usedBytes <= diskBytes) return;
      const message = `The sandbox's disk is full: it may write ${diskBytes / 2 ** 20} MB (sandbox.disk_mb).`;
      this.#blame({ cause: 'crashed', message });
    };
    // An engine that cannot measure has gone away, which the stream will show.
    this.#diskCheck = (this.#diskCheck ?? Promise.resolve()).then(measure).catch(() => {});
  }
}

const DISPOSED = sandboxFault('The sandbox was closed.');

export function sealedNameOf({ use, blob }: Pick<LargeInput, 'use' | 'blob'>): string {
  return `${use}-${blob}`;
}
