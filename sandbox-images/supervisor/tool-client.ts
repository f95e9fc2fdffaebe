import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { Capture } from './capture.ts';
import { frameParser, type Send, writeFrame } from './frames.ts';
import { type Call, MAX_FRAME_BYTES, Refusal, type Reply, START } from './protocol.ts';
import { TOOL_CALL_SECONDS } from './time-limit.ts';
import { attempt, TOOL_HOST } from './users.ts';

/** The tools' process ends a call that hangs. This limit is for a process that has stopped answering altogether. */
const TIME_LIMIT_SECONDS = TOOL_CALL_SECONDS + 5;
const KEPT_ERROR_BYTES = 2000;

export type ToolCall = Call<'loadFixture' | 'loadTools' | 'describeTools' | 'callTool' | 'stateChanges'>;

export interface ToolHostAnswer {
  id: number;
  value?: unknown;
  error?: string;
}

/** The suite's code runs in a process and as a user of its own, out of reach of the agent and of the stream. */
export class ToolClient {
  readonly #send: Send;
  readonly #pid: number | undefined;
  readonly #waiting = new Map<number, (answer: Omit<ToolHostAnswer, 'id'>) => void>();
  #answers = 0;
  #failure: string | undefined;
  #failedInCall = false;
  /** The tools that are being called, by the call's id. */
  readonly #calling = new Map<number, string>();
  /** The tool in whose call the process ended or stopped answering. */
  #brokenBy: string | undefined;

  constructor() {
    const [loader, ...args] = START;
    const child = spawn(loader, [...args, 'tool-host'], {
      ...TOOL_HOST,
      cwd: '/',
      env: {},
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    const stream = child.stdio[3] as Duplex;
    const errors = new Capture(KEPT_ERROR_BYTES);
    const parse = frameParser(MAX_FRAME_BYTES - 1024, (header) => {
      const answer = header as ToolHostAnswer;
      this.#answers++;
      this.#waiting.get(answer.id)?.(answer);
    });
    this.#pid = child.pid;
    this.#send = (header, body) => writeFrame(stream, header, body);
    child.stderr?.on('data', (data: Buffer) => errors.add(data));
    stream.on('error', () => stream.destroy());
    stream.on('data', (chunk: Buffer) => {
      try {
        parse(chunk);
      } catch {
        stream.destroy();
        this.#fail('it gave a result or a change of state of over 64 MB, or wrote to a descriptor that is not its own');
      }
    });
    child.on('error', (error) => this.#fail(error.message));
    child.on('close', (code, signal) => {
      this.#fail(`the tools' process ended (${signal ?? `exit code ${code}`})\n${errors.bytes()}`.trim());
    });
  }

  /** After a kill for memory: whether the tools hold most of it, or were the victim in the middle of a call. */
  tookMemory(limitBytes: number): boolean {
    const status = attempt(() => readFileSync(`/proc/${this.#pid}/status`, 'utf8')) ?? '';
    const kilobytes = /^RssAnon:\s+(\d+) kB/m.exec(status)?.[1];
    if (kilobytes === undefined) return this.#failedInCall || this.#waiting.size > 0;
    return Number(kilobytes) * 1024 > limitBytes / 2;
  }

  async ask(call: ToolCall, body: Buffer): Promise<Reply> {
    const timer = this.#watchForSilence();
    const { value, error } = await new Promise<Omit<ToolHostAnswer, 'id'>>((resolve) => {
      if (this.#failure !== undefined) return resolve({ error: this.#failure });
      this.#waiting.set(call.id, resolve);
      if (call.method === 'callTool') this.#calling.set(call.id, call.params.name);
      this.#send(call, body);
    });
    clearInterval(timer);
    this.#waiting.delete(call.id);
    this.#calling.delete(call.id);
    if (error === undefined) return { value };
    if (this.#brokenBy) throw new Refusal('call', `A call of "${this.#brokenBy}" broke the suite's tools: ${error}`);
    const subject = call.method === 'callTool' ? `The suite's tool "${call.params.name}"` : "The suite's tools";
    throw new Refusal('tools', `${subject} broke: ${error}`);
  }

  /** It counts ticks, so that time in which the sandbox was frozen is not held against the call. */
  #watchForSilence(): NodeJS.Timeout {
    let [answers, seconds] = [this.#answers, 0];
    return setInterval(() => {
      // This call may have been queued behind the one that was answered.
      seconds = answers === this.#answers ? seconds + 1 : 0;
      answers = this.#answers;
      if (seconds < TIME_LIMIT_SECONDS) return;
      this.#fail(`no answer in ${TIME_LIMIT_SECONDS} seconds`);
    }, 1000);
  }

  #fail(reason: string): void {
    if (this.#failure === undefined) [this.#brokenBy] = this.#calling.values();
    this.#failure ??= reason;
    this.#failedInCall ||= this.#waiting.size > 0;
    for (const settle of this.#waiting.values()) settle({ error: this.#failure });
  }
}
