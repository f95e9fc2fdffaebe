import { type Command, Option } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { RUN_ARGUMENT } from '../../api/run/options.ts';
import { BREAKDOWNS, type Breakdown, breakdownText } from '../../core/report/render/breakdown.ts';
import type { Report } from '../../core/report/types.ts';
import { addReportOptions, printReport, type ReportOptions } from '../report-output.ts';

export default function report(command: Command): void {
  addReportOptions(command)
    .argument(...RUN_ARGUMENT)
    .addOption(new Option('--by <what>', 'Print a table of figures in place of the summary').choices(BREAKDOWNS))
    .action(async (reference: string, options: ReportOptions & { by?: Breakdown }) => {
      const store = await connectStore();
      const { by } = options;
      const textOf = by && ((built: Report): string => breakdownText(built, by));
      await printReport(store, await store.runs.resolve(reference), options, textOf);
    });
}
