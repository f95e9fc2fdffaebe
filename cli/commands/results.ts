import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { streamResults } from '../../api/results.ts';
import { csvFor } from '../../core/report/render/csv.ts';
import { type Result, TRIAL_STATUSES, type TrialStatus } from '../../core/schemas/result.ts';

interface Options {
  json?: boolean;
  csv?: boolean;
  status?: TrialStatus;
}

interface Layout {
  start: string;
  batch(results: Result[]): string;
  between: string;
  end: string;
}

const jsonOf = (results: Result[]): string[] => results.map((result) => JSON.stringify(result));

const LAYOUTS = {
  lines: { start: '', batch: (results) => `${jsonOf(results).join('\n')}\n`, between: '', end: '' },
  array: { start: '[\n', batch: (results) => jsonOf(results).join(',\n'), between: ',\n', end: '\n]\n' },
} satisfies Record<string, Layout>;

export default function results(command: Command): void {
  command
    .argument('<run>', 'RUN, or RUN:VERSION for one version')
    .option('--json', 'Print one JSON array')
    .addOption(new Option('--csv', 'Print CSV').conflicts('json'))
    .addOption(new Option('--status <status>', 'Only trials with this status').choices(TRIAL_STATUSES))
    .action(printResults);
}

async function printResults(reference: string, { json, csv, status }: Options): Promise<void> {
  const batches = await streamResults(reference, status);
  const layout = csv ? await csvLayout(reference) : json ? LAYOUTS.array : LAYOUTS.lines;

  await write(layout.start);
  let separator = '';
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    await write(separator + layout.batch(batch));
    separator = layout.between;
  }
  await write(layout.end);
}

async function csvLayout(reference: string): Promise<Layout> {
  const { header, rows } = await csvFor(await streamResults(reference));
  return { start: header, batch: rows, between: '', end: '' };
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
