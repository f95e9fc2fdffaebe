import type { Command } from 'commander';
import { regradeRun } from '../../api/regrade/regrade.ts';
import { RUN_ARGUMENT } from '../flags.ts';
import { type FollowFlags, runAndReport } from '../follow-run.ts';
import { addReportOptions } from '../report-output.ts';
import { addExecutionOptions } from '../run-flags.ts';

export default function regrade(command: Command): void {
  command.argument(...RUN_ARGUMENT).requiredOption('--suite <suite>', "The suite with today's checks");
  addReportOptions(addExecutionOptions(command)).action((reference: string, flags: FollowFlags & { suite: string }) =>
    runAndReport(flags, (options) => regradeRun(reference, { ...options, suite: flags.suite })),
  );
}
