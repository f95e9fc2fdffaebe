import type { Command } from 'commander';
import { retryRun } from '../../api/run/resume.ts';
import { list, RUN_ARGUMENT, wholeNumber } from '../flags.ts';
import { type FollowFlags, runAndReport } from '../follow-run.ts';
import { addReportOptions } from '../report-output.ts';
import { addExecutionOptions } from '../run-flags.ts';

export default function retry(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .option('--shard <n>', 'Only this shard, as `passk status` numbers them', shardNumbers);
  addReportOptions(addExecutionOptions(command));
  command.action((reference: string, flags: FollowFlags & { shard?: number[] }) =>
    runAndReport(flags, (options) => retryRun(reference, { ...options, shards: flags.shard })),
  );
}

function shardNumbers(value: string, earlier: number[] = []): number[] {
  return [...earlier, ...list(value).map(wholeNumber(0))];
}
