/// <reference types="node" preserve="true" />
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { EXIT } from '../cli/exit-status.ts';
import { packagePath } from '../core/package-path.ts';
import type { Report } from '../core/report/types.ts';
import { UsageError } from '../core/schemas/errors.ts';
import type { Result } from '../core/schemas/result.ts';

export type { Finding, Verdict } from '../core/report/types.ts';
export type { Tool, Tools } from '../core/sandbox/tool-types.ts';
export type { Report, Result };
export { UsageError };

export interface CallOptions {
  /** What relative paths start from. */
  cwd?: string;
  /** Variables on top of this process's own: providers' keys, and the addresses of services. */
  env?: Record<string, string | undefined>;
}

/** The flags of `passk run`. */
export interface RunOptions extends CallOptions {
  versions?: string[];
  models?: string[];
  trials?: number;
  concurrency?: number;
  /** Globs over task ids. */
  tasks?: string[];
  tags?: string[];
  difficulties?: ('easy' | 'medium' | 'hard')[];
  sample?: number;
  seed?: number;
  budget_usd?: number;
  retries?: number;
  shard_size?: number;
  /** The path of a baseline file. */
  baseline?: string;
  run_id?: string;
  queue?: string;
  /** Cancels the run as Ctrl-C does. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

const FLAGS: Record<Exclude<keyof RunOptions, keyof CallOptions | 'signal'>, string> = {
  versions: 'versions',
  models: 'model',
  trials: 'trials',
  concurrency: 'concurrency',
  tasks: 'task',
  tags: 'tag',
  difficulties: 'difficulty',
  sample: 'sample',
  seed: 'seed',
  budget_usd: 'budget',
  retries: 'retries',
  shard_size: 'shard-size',
  baseline: 'baseline',
  run_id: 'run-id',
  queue: 'queue',
};

/**
 * Runs a suite folder, a task file or a pushed suite, and gives its report, also where the run is RED or incomplete.
 * Rejects with a UsageError where nothing was started.
 */
export async function runSuite(suite: string, options: RunOptions = {}): Promise<Report> {
  const { cwd, env, signal, ...choices } = options;
  const flags = Object.entries(choices).flatMap(([name, value]) => flagsOf(name, value));
  return JSON.parse(await passk(['run', '--json', ...flags, '--', suite], { cwd, env, signal }));
}

/** `run` is an id, a unique prefix of one, or `latest`. The run need not have ended. */
export async function readReport(run: string, options: CallOptions = {}): Promise<Report> {
  return JSON.parse(await passk(['report', '--json', '--', run], options));
}

/** One result for each planned trial. */
export async function readResults(run: string, options: CallOptions = {}): Promise<Result[]> {
  const lines = (await passk(['results', '--', run], options)).trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

function flagsOf(name: string, value: unknown): string[] {
  if (!Object.hasOwn(FLAGS, name)) {
    throw new UsageError(`runSuite has no option "${name}". It has ${Object.keys(FLAGS).join(', ')}.`);
  }
  const values = value === undefined ? [] : [value].flat();
  if (value !== undefined && values.length === 0) throw new UsageError(`"${name}" is empty, so it selects nothing.`);
  return values.map((item) => `--${FLAGS[name as keyof typeof FLAGS]}=${item}`);
}

/** In a process of its own, the command leaves the caller's signals, output and Temporal runtime alone. */
async function passk(
  args: string[],
  { cwd, env, signal }: Pick<RunOptions, 'cwd' | 'env' | 'signal'>,
): Promise<string> {
  signal?.throwIfAborted();
  const child = spawn(process.execPath, [packagePath('dist/passk.js'), ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const interrupt = (): void => void child.kill('SIGINT');
  signal?.addEventListener('abort', interrupt);
  const [output, log, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]).finally(() => signal?.removeEventListener('abort', interrupt));
  signal?.throwIfAborted();
  if (output !== '' && status !== null) return output;
  const message =
    log
      .split(/^passk: /m)
      .at(-1)
      ?.trim() || 'passk was killed';
  throw status === EXIT.usage ? new UsageError(message) : new Error(message);
}
