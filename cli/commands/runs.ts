import type { Command } from 'commander';
import pLimit from 'p-limit';
import { connectStore } from '../../api/open-store.ts';
import { paragraphs, printJson, tableLines } from '../../core/report/render/screen.ts';
import { type RunOverview, readOverview } from '../../core/runs/read-overview.ts';
import { decimal, someOf } from '../../core/util/format.ts';
import { count } from '../../core/util/text.ts';
import { wholeNumber } from '../options.ts';

const RUNS_ON_A_SCREEN = 20;

export default function runs(command: Command): void {
  command
    .option(
      '-n, --limit <n>',
      `Only the newest runs (default: ${RUNS_ON_A_SCREEN}, or all with --json)`,
      wholeNumber(1),
    )
    .option('--json', 'Print one JSON array')
    .action(async ({ json, limit }: { json?: boolean; limit?: number }) => {
      const store = await connectStore();
      const ids = await store.runs.listIds();
      const newest = ids.slice(0, limit ?? (json ? ids.length : RUNS_ON_A_SCREEN));
      const overviews = await pLimit(4).map(newest, (id) => readOverview(store, id));
      const found = overviews.filter((overview) => overview !== undefined);
      if (json) printJson(found);
      else process.stdout.write(runsText(found, ids.length - newest.length));
    });
}

function runsText(overviews: readonly RunOverview[], older: number): string {
  if (overviews.length === 0) return 'No runs yet. Start one with `passk run SUITE`.\n';
  const head = ['run', 'started (UTC)', 'suite', 'versions', 'status', 'passed', 'failed', 'errored', 'pending'];
  const rows = overviews.map(({ run_id, created_at, kind, suite, versions, status, trials }) => [
    run_id,
    created_at.slice(0, 16).replace('T', ' '),
    kind === 'run' ? suite : `${suite} (${kind})`,
    someOf(versions, 2),
    status,
    ...[trials.passed, trials.failed, trials.errored, trials.pending].map((number) => decimal(number, 0)),
  ]);
  const more = older > 0 ? [`${count(older, 'older run')}: --limit shows more.`] : [];
  return paragraphs([tableLines({ head, rows }, 5), more]);
}
