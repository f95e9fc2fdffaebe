import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { streamResults } from '../../api/results.ts';
import { csvLines } from '../../core/report/render/csv.ts';
import { type Result, TRIAL_STATUSES, type TrialStatus } from '../../core/schemas/result.ts';

interface Options {
  json?: boolean;
  csv?: boolean;
  status?: TrialStatus;
}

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
  for await (const text of csv ? csvLines(batches) : json ? jsonArray(batches) : jsonLines(batches)) {
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }
}

async function* jsonLines(batches: AsyncIterable<Result[]>): AsyncGenerator<string> {
  for await (const batch of batches) yield batch.map((result) => `${JSON.stringify(result)}\n`).join('');
}

async function* jsonArray(batches: AsyncIterable<Result[]>): AsyncGenerator<string> {
  let separator = '';
  yield '[\n';
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    yield separator + batch.map((result) => JSON.stringify(result)).join(',\n');
    separator = ',\n';
  }
  yield '\n]\n';
}
