import type { Command } from 'commander';
import { type IngestOptions, ingestTraces } from '../../api/ingest.ts';
import { DEFAULT_SAMPLE } from '../../core/importers/traces/select.ts';
import { wholeNumber } from '../flags.ts';
import { type FollowFlags, runAndReport } from '../follow-run.ts';
import { addReportOptions } from '../report-output.ts';
import { addExecutionOptions } from '../run-flags.ts';

export default function ingest(command: Command): void {
  command
    .argument('<file...>', 'traces, session logs or chat messages, in a format of docs/production.md; or folders')
    .requiredOption('--suite <suite>', 'The suite whose defaults grade the traces')
    .option(
      '--sample <n>',
      `Grade at most this many traces, drawn at random (default: ${DEFAULT_SAMPLE})`,
      wholeNumber(1),
    )
    .option('--seed <n>', 'Decides the sample (default: 0)', wholeNumber(0));
  addReportOptions(addExecutionOptions(command)).action((paths: string[], flags: FollowFlags & IngestOptions) =>
    runAndReport(flags, (options) => ingestTraces(paths, { ...flags, ...options })),
  );
}
