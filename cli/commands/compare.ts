import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { readComparison } from '../../api/compare.ts';
import { connectStore } from '../../api/open-store.ts';
import { comparisonText } from '../../core/report/render/terminal.ts';
import { isComplete } from '../../core/report/verdict.ts';
import { exitStatusOf, type FailOn, failOnOption } from '../exit-status.ts';
import { printJson } from '../output.ts';
import { requireWritable } from '../report-output.ts';

interface Options {
  json?: boolean;
  html?: string;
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
    .option('--html <file>', 'Also write the comparison as one web page')
    .action(printComparison);
}

async function printComparison(first: string, second: string, { json, html, strict, failOn }: Options): Promise<void> {
  if (html !== undefined) await requireWritable('--html', html);
  const store = await connectStore();
  const compared = await readComparison(store, first, second, { strict });
  if (html !== undefined) {
    const { htmlComparison } = await import('../../viewer/html-report.ts');
    await writeFile(html, await htmlComparison(store, compared));
  }
  const { comparison } = compared;
  process.exitCode = exitStatusOf(comparison.verdict, isComplete(comparison), failOn);
  if (json) printJson(comparison);
  else process.stdout.write(comparisonText(comparison));
}
