import { type ChildProcess, spawn } from 'node:child_process';
import { chownSync, closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { Capture } from './capture.ts';
import { inputOf, PipePool } from './pipes.ts';
import { COMMAND_VARIABLE, killCommand } from './processes.ts';
import { type ExecParams, NODE, Refusal, type Reply, SCRATCH } from './protocol.ts';
import { asUser, attempt, type User } from './users.ts';
import type { Workspace } from './workspace.ts';

/** Linux refuses an argument of 128 KiB. */
const MAX_INLINE_BYTES = 120_000;
const MAX_TIMER_MS = 2 ** 31 - 1;
const CANNOT_EXECUTE = 126;
const OOM_SCORE = '/proc/self/oom_score_adj';

export function findShell(): string {
  const bash = ['/bin/bash', '/usr/bin/bash', '/usr/local/bin/bash'].find(existsSync);
  if (bash) return bash;
  if (existsSync('/bin/sh')) return '/bin/sh';
  throw new Refusal('image', 'The image has neither bash nor /bin/sh, so no command can run in it.');
}

export class Commands {
  readonly #workspace: Workspace;
  readonly #shell = findShell();
  readonly #pools = { agent: new PipePool(), verifier: new PipePool() };
  readonly #ownOomScore = readFileSync(OOM_SCORE, 'utf8');
  readonly #oomScore = openSync(OOM_SCORE, 'w');
  #started = 0;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  async run(params: ExecParams, stdin: Buffer): Promise<Reply> {
    const stdout = new Capture(params.maxOutputBytes);
    const stderr = new Capture(params.maxOutputBytes);
    const pool = this.#pools[params.as];
    const pipes = [stdout, stderr].map((capture) => pool.output((data) => capture.add(data)));
    const input = stdin.length > 0 ? inputOf(stdin) : openSync('/dev/null', 'r');
    const stdio = [input, ...pipes.map((pipe) => pipe.descriptor)];
    const ending = this.#runToExit(params, stdio).catch((error: Error) => {
      // A locked workspace or a null byte is the agent's own doing, and reads like any command that cannot start.
      stderr.add(Buffer.from(`The command could not start: ${error.message}\n`));
      return { exitCode: CANNOT_EXECUTE, timedOut: false };
    });
    for (const descriptor of stdio) closeSync(descriptor);
    const ended = await ending;
    for (const pipe of pipes) pipe.finish();
    const output = stdout.bytes();
    return {
      value: { ...ended, stdoutBytes: output.length, truncated: stdout.truncated || stderr.truncated },
      body: Buffer.concat([output, stderr.bytes()]),
    };
  }

  async #runToExit(params: ExecParams, stdio: number[]): Promise<{ exitCode: number; timedOut: boolean }> {
    const user = this.#workspace.userOf(params.as);
    const mark = String(this.#started++);
    const script = `${SCRATCH}/command-${mark}.sh`;
    const env: NodeJS.ProcessEnv = {
      // Without it, bash looks its user up at every start.
      SHELL: this.#shell,
      ...this.#workspace.envOf(params.as),
      ...params.env,
      [COMMAND_VARIABLE]: mark,
    };
    if (typeof params.command !== 'string') Object.assign(env, { NODE_OPTIONS: undefined, LD_PRELOAD: undefined });
    const argv = this.#argvOf(params.command, user, script);
    const confined = user.uid === 0 ? this.#workspace.rootAgent?.confine(argv, env) : undefined;
    const child = confined ? this.#spawn(confined, user, {}, stdio) : this.#spawn(argv, user, env, stdio);

    let timedOut = false;
    const onTimeout = (): void => {
      timedOut = true;
      if (child.pid) killCommand(user, child.pid, mark);
    };
    const { timeoutSeconds } = params;
    const timer = timeoutSeconds && setTimeout(onTimeout, Math.min(timeoutSeconds * 1000, MAX_TIMER_MS));
    try {
      const exitCode = await new Promise<number>((resolve, reject) => {
        child.on('error', reject);
        child.on('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
      });
      return { exitCode, timedOut };
    } finally {
      clearTimeout(timer);
      if (argv.includes(script)) rmSync(script, { force: true });
    }
  }

  #argvOf(command: ExecParams['command'], user: User, script: string): string[] {
    if (typeof command !== 'string') return [...NODE, '--eval', command.node, '--', ...(command.args ?? [])];
    if (Buffer.byteLength(command) <= MAX_INLINE_BYTES) return [this.#shell, '-c', '--', command];
    writeFileSync(script, command, { mode: 0o400 });
    chownSync(script, user.uid, user.gid);
    return [this.#shell, script];
  }

  #spawn([program = '', ...args]: string[], user: User, env: NodeJS.ProcessEnv, stdio: number[]): ChildProcess {
    this.#workspace.enter(user);
    // The child inherits the score, and so is killed before the supervisor when memory runs out.
    writeSync(this.#oomScore, '1000');
    try {
      const child = spawn(program, args, { uid: user.uid, gid: user.gid, env, stdio, detached: true });
      const { pid } = child;
      // Without this, hundreds of busy processes would starve the supervisor. It has no effect between sandboxes.
      if (pid) asUser(user, () => attempt(() => setPriority(pid, constants.priority.PRIORITY_LOW)));
      return child;
    } finally {
      writeSync(this.#oomScore, this.#ownOomScore);
    }
  }
}
