import { type Command, Option } from 'commander';
import type { Report } from '../../domain/report/types.ts';
import { connectStore } from '../open-store.ts';
import { BREAKDOWNS, type Breakdown, breakdownText } from '../report/breakdown.ts';
import { addReportOptions, printReport, type ReportOptions } from '../report/output.ts';
import { RUN_ARGUMENT } from '../run/options.ts';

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
