import type { Command } from 'commander';
import { listRuns } from '../../api/results.ts';
import { paragraphs, tableLines } from '../../core/report/render/screen.ts';
import type { RunOverview } from '../../core/runs/read-overview.ts';
import { decimal, minuteOf, someOf } from '../../core/util/format.ts';
import { count } from '../../core/util/text.ts';
import { wholeNumber } from '../flags.ts';
import { printJson } from '../output.ts';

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
      const { runs: found, older } = await listRuns(limit ?? (json ? undefined : RUNS_ON_A_SCREEN));
      if (json) printJson(found);
      else process.stdout.write(runsText(found, older));
    });
}

function runsText(overviews: readonly RunOverview[], older: number): string {
  if (overviews.length === 0) return 'No runs yet. Start one with `passk run SUITE`.\n';
  const head = ['run', 'started (UTC)', 'suite', 'versions', 'status', 'passed', 'failed', 'errored', 'pending'];
  const rows = overviews.map(({ run_id, created_at, kind, suite, versions, status, trials }) => [
    run_id,
    minuteOf(created_at),
    kind === 'run' ? suite : `${suite} (${kind})`,
    someOf(versions, 2),
    status,
    ...[trials.passed, trials.failed, trials.errored, trials.pending].map((number) => decimal(number, 0)),
  ]);
  const more = older > 0 ? [`${count(older, 'older run')}: --limit shows more.`] : [];
  return paragraphs([tableLines({ head, rows }, 5), more]);
}
