/// <reference types="node" preserve="true" />
import { z } from 'zod';
import type { Comparison, Report } from '../core/report/types.ts';
import { UsageError } from '../core/schemas/errors.ts';
import type { Result } from '../core/schemas/result.ts';
import type { Trace } from '../core/schemas/trace.ts';
import { withContext } from '../core/util/context.ts';
import * as comparing from './compare.ts';
import { readRunReport, readTrial, streamResults } from './results.ts';
import {
  type ExecutionOptions,
  type PlanOptions,
  type RunProgress,
  runOptionsSchema,
  type SuiteDefinition,
} from './run/options.ts';

export type { Grade, Grader, Trial } from '../core/graders/functions/types.ts';
export type { Finding, Verdict } from '../core/report/types.ts';
export type { Tool, Tools } from '../core/sandbox/tool-types.ts';
export type { Comparison, Report, Result, RunProgress, SuiteDefinition, Trace };
export { UsageError };

export interface CallOptions {
  /** What relative paths start from. */
  cwd?: string;
  /** Variables on top of this process's own, for this call alone: providers' keys, and the addresses of services. */
  env?: Record<string, string | undefined>;
  /** Gets the lines that the CLI prints on standard error. */
  onNotice?(message: string): void;
}

export interface RunOptions extends CallOptions, PlanOptions, ExecutionOptions {}

const PROGRESS_MS = 1_000;

/**
 * Runs a suite folder, a task file, a pushed suite or a suite given as an object. Gives its report, also where the run
 * is RED or incomplete. Rejects with a UsageError where nothing was started, and after an abort with the signal's reason.
 */
export function runSuite(suite: string | SuiteDefinition, options: RunOptions = {}): Promise<Report> {
  return call(options, async () => {
    const { env: _env, onNotice: _onNotice, ...given } = options;
    const { data: checked, error } = runOptionsSchema.safeParse(given);
    if (!checked) {
      const known = Object.keys(runOptionsSchema.shape).join(', ');
      throw new UsageError(`The options of runSuite are not valid. It has ${known}.\n${z.prettifyError(error)}`);
    }
    const { signal, onProgress } = checked;
    signal?.throwIfAborted();
    const { startRun } = await import('./run/start.ts');
    const ending = await startRun(suite, { ...checked, progressMs: onProgress && PROGRESS_MS });
    signal?.throwIfAborted();
    const report = ending.report as Report;
    const { run_id, trials, spend } = report;
    onProgress?.({ run_id, state: ending.control.state, ...trials, in_flight: 0, spent_usd: spend.total_usd });
    return report;
  });
}

/** `run` is an id, a unique prefix of one, `latest` or `previous`. The run need not have ended. */
export function readReport(run: string, options: CallOptions = {}): Promise<Report> {
  return call(options, () => readRunReport(run));
}

/** One result for each planned trial of `RUN` or `RUN:VERSION`. */
export function readResults(run: string, options: CallOptions = {}): Promise<Result[]> {
  return call(options, async () => {
    const results: Result[] = [];
    for await (const batch of await streamResults(run)) results.push(...batch);
    return results;
  });
}

/** One trial's trace, with its result. Without a version it is the run's first, and without `trial` the first repeat. */
export function readTrace(
  run: string,
  task: string,
  options: CallOptions & { version?: string; trial?: number } = {},
): Promise<Trace & { result: Result }> {
  const { version, trial = 0 } = options;
  return call(options, () => readTrial(version === undefined ? run : `${run}:${version}`, task, trial));
}

/** Holds `second` to `first` by the rules of the gate. Each is `RUN` or `RUN:VERSION`. */
export function compareRuns(
  first: string,
  second: string,
  options: CallOptions & { strict?: boolean } = {},
): Promise<Comparison> {
  return call(options, () => comparing.compareRuns(first, second, options));
}

function call<Value>({ env, onNotice }: CallOptions, work: () => Promise<Value>): Promise<Value> {
  return withContext({ env: { ...process.env, ...env }, onNotice }, work);
}
