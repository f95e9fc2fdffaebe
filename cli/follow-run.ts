import type { RunEnding } from '../api/run/ending.ts';
import type { CommandOptions } from '../api/run/options.ts';
import { resumeCommand } from '../api/run/resume-command.ts';
import { isOwnQueue } from '../core/schemas/queues.ts';
import { EXIT } from './exit-status.ts';
import { print, printNotice } from './output.ts';
import { showProgress } from './progress.ts';
import { printReport, type ReportOptions } from './report-output.ts';
import type { ExecutionFlags } from './run-flags.ts';

export type FollowFlags = ExecutionFlags & ReportOptions;

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** After an interrupt the process ends by then, whatever service has stopped answering. */
const INTERRUPTED_MS = 20_000;

/** Runs trials with progress on standard error and Ctrl-C as a cancel, and then prints how the run ended. */
export async function runAndReport(
  flags: FollowFlags,
  run: (options: CommandOptions) => Promise<RunEnding>,
): Promise<void> {
  const { concurrency, retries, budget: budget_usd, queue, detach } = flags;
  const ending = await withProgress((events) => run({ concurrency, retries, budget_usd, queue, detach, ...events }));
  await printEnding(ending, flags);
}

export async function withProgress<Value>(run: (events: CommandOptions) => Promise<Value>): Promise<Value> {
  const progress = showProgress();
  const interrupt = new AbortController();
  function onSignal(): void {
    if (interrupt.signal.aborted) exitNow('Left at once. Sandboxes end by themselves.');
    progress.stop();
    setTimeout(() => exitNow('Left without an answer from Docker, Temporal or the store.'), INTERRUPTED_MS).unref();
    interrupt.abort(new Error('Interrupted.'));
  }
  function onStarted(): void {
    for (const name of INTERRUPTS) process.off(name, onSignal).on(name, onSignal);
  }
  try {
    return await run({ signal: interrupt.signal, onStarted, onProgress: progress.show, progressMs: progress.everyMs });
  } finally {
    progress.stop();
    for (const name of INTERRUPTS) process.off(name, onSignal);
  }
}

function exitNow(message: string): never {
  printNotice(message);
  process.exit(EXIT.incomplete);
}

async function printEnding({ run_id, control, report }: RunEnding, flags: FollowFlags): Promise<void> {
  const { state, cause, reason, queue } = control;
  if (!report) {
    print(flags.json ? JSON.stringify({ format: 1, run_id, state, queue }) : run_id);
    return printNotice(
      `To see how it is going: passk status ${run_id}\nTo wait for its report: passk resume ${run_id}`,
    );
  }
  await printReport(report, flags);
  // The report on the terminal has just said all that follows, except for the name of a queue.
  if (process.stdout.isTTY && !flags.json && isOwnQueue(queue)) return;
  const next = `To continue: ${resumeCommand(report, queue)}`;
  if (state === 'cancelled') printNotice(`The run was cancelled. ${next}`);
  else if (state === 'stopped')
    printNotice(`The run stopped early. ${reason}\n${next}${cause === 'budget' ? ' --budget USD' : ''}`);
  else if (report.trials.pending > 0) printNotice(`Trials are still pending. ${next}`);
}
