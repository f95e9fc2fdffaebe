import { printReport, type ReportOptions } from '../../cli/report-output.ts';
import { readReport } from '../../core/runs/read-report.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Store } from '../../core/store/store.ts';
import { printable } from '../../core/util/text.ts';
import type { DriveFlags } from './options.ts';
import { resumeCommand } from './words.ts';

export type ConcludeFlags = DriveFlags & ReportOptions;

/** How `run`, `resume` and `retry` end: with the report and why the run stopped short, or with a detached run's id. */
export async function conclude(store: Store, run: Run, flags: ConcludeFlags): Promise<void> {
  const { run_id } = run;
  const { state, reason, queue, budget_usd } = await store.runs.getControl(run_id);
  if (flags.detach) {
    console.log(flags.json ? JSON.stringify({ format: 1, run_id, state, queue }) : run_id);
    console.error(`To see how it is going: passk status ${run_id}\nTo wait for its report: passk resume ${run_id}`);
    return;
  }
  const report = await readReport(store, run);
  const { trials } = report;
  await printReport(report, flags);
  // The report on the terminal has just said all that follows, but for the name of a queue.
  if (process.stdout.isTTY && !flags.json && isOwnQueue(queue)) return;
  const resume = resumeCommand(run, queue);
  if (state === 'cancelled') {
    console.error(`The run was cancelled. To carry on: ${resume}`);
  } else if (state === 'stopped') {
    const raise = budget_usd !== null && reason?.startsWith('The budget') ? ' --budget USD' : '';
    console.error(printable(`The run stopped early. ${reason}\nTo carry on: ${resume}${raise}`));
  } else if (trials.pending > 0) {
    console.error(`Trials are still pending. To carry on: ${resume}`);
  }
}
