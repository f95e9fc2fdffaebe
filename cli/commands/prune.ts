import type { Command } from 'commander';
import { Deletion, type DeletionFlags, liveAmong, obstacleTo } from '../../api/delete-runs.ts';
import { connectStore } from '../../api/open-store.ts';
import { claimForDeleting } from '../../core/store/claims.ts';
import { type Stock, takeStock, tracesBorrowedBy, unusedContent } from '../../core/store/deletion.ts';
import { timeSpan } from '../flag-values.ts';
import { wholeNumber } from '../options.ts';

interface Flags extends DeletionFlags {
  olderThan?: number;
  keep?: number;
}

/** An unlisted run is the scratch work of `validate --run`, or a regrade or an ingest that was cut off. */
const UNLISTED_LIFE_MS = 24 * 3_600_000;

export default function prune(command: Command): void {
  command
    .option('--older-than <span>', 'Delete runs that started longer ago, such as 30d or 12h', timeSpan)
    .option('--keep <n>', 'Spare the newest runs of each suite, and delete the others', wholeNumber(0))
    .option('--dry-run', 'Say what would go, and delete nothing')
    .option('--json', 'Print what went as JSON')
    .addHelpText('after', '\nWith both limits, a run must be past both. With neither, every listed run stays.')
    .action(act);
}

async function act(flags: Flags): Promise<void> {
  const store = await connectStore();
  await using _claim = await claimForDeleting(store);
  const { runs, remains } = await takeStock(store);
  const staying = new Set(runs);
  const due = dueIn(runs, flags);
  const live = await liveAmong(store, due, (run) => !run.listed);
  for (const run of due) {
    const obstacle = obstacleTo(run, live, [...staying]);
    if (obstacle) console.error(`Spared: ${obstacle}`);
    else staying.delete(run);
  }

  const going = runs.filter((run) => !staying.has(run));
  const deletion = new Deletion(store, flags);
  const spared = await tracesBorrowedBy(store, [...staying]);
  await deletion.runs(going, spared);
  await deletion.leftovers(remains, [...staying], spared);
  for (const unused of await unusedContent(store, [...staying])) await deletion.objects(unused);
  deletion.print();
}

function dueIn(newestFirst: Stock['runs'], { olderThan, keep }: Flags): Stock['runs'] {
  const seen = new Map<string, number>();
  return newestFirst.filter(({ listed, created_at, suite }) => {
    const age = Date.now() - Date.parse(created_at);
    if (!listed) return age > UNLISTED_LIFE_MS;
    const newer = seen.get(suite.name) ?? 0;
    seen.set(suite.name, newer + 1);
    return (olderThan ?? keep) !== undefined && age >= (olderThan ?? 0) && newer >= (keep ?? 0);
  });
}
