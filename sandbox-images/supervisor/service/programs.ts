import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { closeSync, mkdirSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { Capture } from '../capture.ts';
import { findShell } from '../commands.ts';
import { type Pipe, PipePool } from '../pipes.ts';
import { INSTALL_HOME } from '../protocol.ts';
import { attempt, lookUpAccount, type User } from '../users.ts';
import { chownTree } from '../workspace.ts';
import type { CommandLine, ServiceLayout } from './protocol.ts';

const MAX_LOG_BYTES = 64 * 1024;
const CANNOT_EXECUTE = 126;

export interface Program {
  child: ChildProcess;
  /** Gives 128 plus the signal's number where a signal ended it. */
  exited: Promise<number>;
}

export interface Finished {
  exitCode: number;
  timedOut: boolean;
  stdout: Capture;
  stderr: Capture;
}

/** Runs programs as Docker would in the service's image, and keeps the log of those that serve. */
export class Programs {
  readonly #log = new Capture(MAX_LOG_BYTES);
  readonly #pool = new PipePool();
  readonly #logPipe: Pipe;
  #isLogFinished = false;
  readonly #options: User & { cwd: string; env: NodeJS.ProcessEnv };

  constructor({ user, env, workdir, ownsWorkdir }: ServiceLayout) {
    const { uid, gid, home = '/' } = lookUpAccount(user ?? '0');
    mkdirSync(workdir, { recursive: true });
    if (ownsWorkdir && uid !== 0) for (const folder of [workdir, INSTALL_HOME]) chownTree(folder, { uid, gid });
    this.#options = { uid, gid, cwd: workdir, env: { HOME: ownsWorkdir ? INSTALL_HOME : home, ...env } };
    this.#logPipe = this.#pool.output((data) => this.#log.add(data));
  }

  /** With `overStreams`, the caller gets standard input and output, and only standard error goes to the log. */
  serve(argv: string[], { overStreams = false } = {}): Program {
    const log = this.#logPipe.descriptor;
    return this.#spawn(argv, overStreams ? ['pipe', 'pipe', log] : ['ignore', log, log], this.#log);
  }

  async run(command: CommandLine, timeoutMs: number, maxOutputBytes: number): Promise<Finished> {
    const [stdout, stderr] = [new Capture(maxOutputBytes), new Capture(maxOutputBytes)];
    const pipes = [stdout, stderr].map((capture) => this.#pool.output((data) => capture.add(data)));
    const { child, exited } = this.#spawn(argvOf(command), ['ignore', ...pipes.map((pipe) => pipe.descriptor)], stderr);
    for (const { descriptor } of pipes) closeSync(descriptor);
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      attempt(() => child.pid && process.kill(-child.pid, 'SIGKILL'));
    }, timeoutMs);
    const exitCode = await exited;
    clearTimeout(timer);
    for (const pipe of pipes) pipe.finish();
    return { exitCode, timedOut, stdout, stderr };
  }

  readLog(): Buffer {
    return this.#log.bytes();
  }

  finishLog(): Capture {
    if (!this.#isLogFinished) this.#logPipe.finish();
    this.#isLogFinished = true;
    return this.#log;
  }

  #spawn([program = '', ...args]: string[], stdio: StdioOptions, errors: Capture): Program {
    const child = spawn(program, args, { ...this.#options, stdio, detached: true });
    // When memory runs out, the supervisor must be left to say so.
    attempt(() => writeFileSync(`/proc/${child.pid}/oom_score_adj`, '1000'));
    const exited = new Promise<number>((resolve) => {
      child.on('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
      child.on('error', (error) => {
        errors.add(Buffer.from(`The command could not start: ${error.message}\n`));
        resolve(CANNOT_EXECUTE);
      });
    });
    return { child, exited };
  }
}

export function argvOf(command: CommandLine): string[] {
  return typeof command === 'string' ? [findShell(), '-c', '--', command] : command;
}
