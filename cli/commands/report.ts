import { type Command, Option } from 'commander';
import { readRunReport } from '../../api/results.ts';
import { BREAKDOWNS, type Breakdown, breakdownText } from '../../core/report/render/breakdown.ts';
import type { Report } from '../../core/report/types.ts';
import { RUN_ARGUMENT } from '../flags.ts';
import { addReportOptions, printReport, type ReportOptions } from '../report-output.ts';

export default function report(command: Command): void {
  addReportOptions(command)
    .argument(...RUN_ARGUMENT)
    .addOption(new Option('--by <what>', 'Print a table of figures in place of the summary').choices(BREAKDOWNS))
    .action(async (reference: string, options: ReportOptions & { by?: Breakdown }) => {
      const { by } = options;
      const textOf = by && ((built: Report): string => breakdownText(built, by));
      await printReport(await readRunReport(reference), options, textOf);
    });
}
