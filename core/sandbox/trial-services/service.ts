import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { Refusal } from '../../../sandbox-images/supervisor/protocol.ts';
import type { ServiceMethods } from '../../../sandbox-images/supervisor/service/protocol.ts';
import { isObject, type Json, tryParseShallowJson } from '../../schemas/json.ts';
import { mcpPortOf, type Service, type ServiceLog } from '../../schemas/services.ts';
import { clip } from '../../util/text.ts';
import type { RunningContainer } from '../backend.ts';
import { sandboxFault } from '../docker-errors.ts';
import { Link, type Notice } from '../link.ts';
import { tailOf } from '../run-script.ts';
import type { ServicePlan } from './plan.ts';
import type { PreparedService, TrialService } from './types.ts';

/** The time that a call may take beyond that of its command. Only a frozen engine takes this long. */
const ANSWER_SECONDS = 120;
const STATE_SECONDS = 60;
const MAX_STATE_MB = 16;

const nothingSchema = z.undefined();
const ranSchema = z.object({ exitCode: z.int(), timedOut: z.boolean(), truncated: z.boolean(), errors: z.string() });
const logSchema = z.object({ truncated: z.boolean() });

/** The worker's end of a service: calls to the supervisor in its container. */
export class SupervisedService implements TrialService {
  readonly service: Service;
  readonly restored: Service;
  readonly mask: PreparedService['mask'];
  readonly #plan: ServicePlan;
  readonly #link: Link;
  readonly #listener: number;
  readonly #connections: Duplex[] = [];
  #log: Promise<ServiceLog> | undefined;
  #failure: Promise<never> | undefined;

  constructor({ service, restored, mask }: PreparedService, plan: ServicePlan, container: RunningContainer) {
    this.service = service;
    this.restored = restored;
    this.mask = mask;
    this.#plan = plan;
    this.#link = new Link(container, {
      onNotice: (notice) => void this.#heed(notice, container).catch(() => {}),
      onLost: (stderr) => void this.#explainLoss(container, stderr),
    });
    this.#listener = this.#link.addListener((connection) => this.#connections.push(connection));
    this.closed.addEventListener('abort', () => container.remove());
  }

  get closed(): AbortSignal {
    return this.#link.closed;
  }

  async open(): Promise<void> {
    await this.#ask('openService', this.#plan.layout, nothingSchema);
  }

  /** Runs its command, and resolves once it is ready. */
  async start(): Promise<void> {
    await this.#ask('startService', this.#plan.start, nothingSchema, this.#plan.start.readySeconds);
  }

  async state(): Promise<Json | undefined> {
    const { state: command } = this.restored;
    if (command === undefined) return undefined;
    const params = { command, timeoutSeconds: STATE_SECONDS, maxOutputBytes: MAX_STATE_MB * 2 ** 20 };
    const { value: ran, body } = await this.#ask('runInService', params, ranSchema, STATE_SECONDS);
    const refuse = (why: string): Promise<never> => this.fail(`has no state, since its state command ${why}`.trim());
    if (ran.timedOut) return refuse(`ran for over ${STATE_SECONDS} seconds.`);
    if (ran.exitCode !== 0) return refuse(`exited with status ${ran.exitCode}.\n${ran.errors}`);
    if (ran.truncated) return refuse(`printed over ${MAX_STATE_MB} MB. Print only what is graded.`);
    const text = new TextDecoder().decode(body);
    const state = tryParseShallowJson(text);
    if (state !== undefined) return mapTexts(state, this.mask);
    return refuse(
      `did not print one JSON value, or nested it too deeply. It printed:\n${clip(this.mask(text), 300) || 'nothing'}`,
    );
  }

  async connectMcp(): Promise<Duplex> {
    const port = mcpPortOf(this.service);
    const to = port ? { port } : { command: this.restored.mcp ?? '' };
    await this.#ask('connectService', { listener: this.#listener, to }, nothingSchema);
    return this.#connections.shift() ?? this.fail('could not start its MCP server.');
  }

  async watchMcpPort(): Promise<void> {
    const port = mcpPortOf(this.service);
    if (port) await this.#ask('watchPort', { port }, nothingSchema);
  }

  async strayConnections(): Promise<number> {
    return (await this.#ask('strayConnections', {}, z.int())).value;
  }

  fail(problem: string): Promise<never> {
    this.#failure ??= this.log().then(({ log }) => {
      const shown = log.trim() ? `The end of its log:\n${tailOf(log)}` : 'Its log is empty.';
      this.close(
        sandboxFault(`The service ${this.service.name} ${clip(this.mask(problem), 2000)}\n${shown}`, 'give_up'),
      );
      throw this.closed.reason;
    });
    return this.#failure;
  }

  async logSoFar(): Promise<string> {
    return this.mask((await this.#ask('readLog', {}, nothingSchema)).body.toString());
  }

  log(): Promise<ServiceLog> {
    this.#log ??= this.#call('finishLog', {}, 0)
      .then(({ value, body }) => ({ log: this.mask(body.toString()), ...logSchema.parse(value) }))
      // Its container has gone, which a Fault has said already.
      .catch(() => ({ log: '', truncated: true }));
    return this.#log;
  }

  close(reason: unknown): void {
    this.#link.close(reason);
  }

  async #ask<Method extends keyof ServiceMethods, Value>(
    method: Method,
    params: ServiceMethods[Method],
    schema: z.ZodType<Value>,
    seconds = 0,
  ): Promise<{ value: Value; body: Buffer }> {
    const { value, body } = await this.#call(method, params, seconds).catch((error: unknown) =>
      error instanceof Refusal ? this.fail(error.message) : Promise.reject(error),
    );
    await this.#failure;
    const parsed = schema.safeParse(value);
    return parsed.success ? { value: parsed.data, body } : this.fail(`gave a malformed answer to ${method}.`);
  }

  #call<Method extends keyof ServiceMethods>(
    method: Method,
    params: ServiceMethods[Method],
    seconds: number,
  ): ReturnType<Link['call']> {
    const giveUp = (): void => this.close(sandboxFault(`The service ${this.service.name} stopped answering.`));
    const timer = setTimeout(giveUp, (seconds + ANSWER_SECONDS) * 1000);
    return this.#link.call<keyof ServiceMethods>(method, params).finally(() => clearTimeout(timer));
  }

  async #heed(notice: Notice, container: RunningContainer): Promise<void> {
    if (notice.type === 'broken') await this.fail(notice.message);
    if (notice.type !== 'disk') return;
    const { diskBytes } = this.#plan.layout;
    const usedBytes = (await container.bytesWritten(this.closed)) + notice.volumeBytes;
    if (usedBytes > diskBytes) await this.fail(`wrote more than its ${diskBytes / 2 ** 20} MB of disk (disk_mb).`);
  }

  async #explainLoss(container: RunningContainer, stderr: string): Promise<void> {
    const subject = `The service ${this.service.name}`;
    const megabytes = this.#plan.layout.memoryBytes / 2 ** 20;
    this.close(
      (await container.causeOfDeath()) === 'out_of_memory'
        ? sandboxFault(`${subject} ran out of its ${megabytes} MB of memory (memory_mb).`, 'give_up')
        : sandboxFault(`${subject} was ended from outside, or its engine went away. ${stderr}`.trim()),
    );
  }
}

/** Changes every string in a value, and no key. */
function mapTexts(value: Json, change: (text: string) => string): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]));
}
