import type { Command } from 'commander';
import { compareRuns } from '../../api/compare.ts';
import { comparisonText } from '../../core/report/render/terminal.ts';
import { exitStatusOf, type FailOn, failOnOption } from '../exit-status.ts';
import { printJson } from '../output.ts';

interface Options {
  json?: boolean;
  strict?: boolean;
  failOn?: FailOn;
}

export default function compare(command: Command): void {
  command
    .argument('<base>', 'RUN or RUN:VERSION')
    .argument('<candidate>', 'RUN or RUN:VERSION, held to the first by its own thresholds')
    .option('--strict', 'Apply the rules literally, with no allowance for noise')
    .addOption(failOnOption())
    .option('--json', 'Print the comparison as JSON')
    .action(printComparison);
}

async function printComparison(first: string, second: string, { json, strict, failOn }: Options): Promise<void> {
  const comparison = await compareRuns(first, second, { strict });
  const complete = comparison.findings.every((finding) => finding.rule !== 'incomplete');
  process.exitCode = exitStatusOf(comparison.verdict, complete, failOn);
  if (json) printJson(comparison);
  else process.stdout.write(comparisonText(comparison));
}
