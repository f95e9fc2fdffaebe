import type { Command } from 'commander';
import { resumeRun } from '../../api/run/resume.ts';
import { RUN_ARGUMENT } from '../flags.ts';
import { type FollowFlags, runAndReport } from '../follow-run.ts';
import { addReportOptions } from '../report-output.ts';
import { addExecutionOptions } from '../run-flags.ts';

export default function resume(command: Command): void {
  addReportOptions(addExecutionOptions(command.argument(...RUN_ARGUMENT)));
  command.action((reference: string, flags: FollowFlags) =>
    runAndReport(flags, (options) => resumeRun(reference, options)),
  );
}
