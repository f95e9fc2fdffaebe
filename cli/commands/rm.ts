import type { Command } from 'commander';
import { Deletion, type DeletionFlags, liveAmong, obstacleTo } from '../../api/delete-runs.ts';
import { connectStore } from '../../api/open-store.ts';
import { Schedules } from '../../api/schedule/schedules.ts';
import { findTemporal } from '../../core/local/index.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { claimForDeleting } from '../../core/store/claims.ts';
import { findRegrades, tracesBorrowedBy } from '../../core/store/deletion.ts';
import { keys } from '../../core/store/keys.ts';
import { needPushed } from '../../core/store/pushed.ts';
import type { Store } from '../../core/store/store.ts';

export default function rm(command: Command): void {
  command
    .argument('<run...>', 'Run ids, unique prefixes of them, or "latest"')
    .option('--pushed', 'The arguments name pushed suites, not runs')
    .option('--dry-run', 'Say what would go, and delete nothing')
    .option('--json', 'Print what went as JSON')
    .action(async (names: string[], flags: DeletionFlags & { pushed?: boolean }) => {
      if (names.includes('')) throw new UsageError('An empty argument names nothing. Nothing was deleted.');
      const store = await connectStore();
      await using _claim = await claimForDeleting(store);
      await (flags.pushed ? removePushed : removeRuns)(store, names, flags);
    });
}

async function removeRuns(store: Store, references: string[], flags: DeletionFlags): Promise<void> {
  const named = await Promise.all(references.map(store.runs.resolve));
  const byId = new Map(named.map((run) => [run.run_id, run]));
  const going = [...byId.values()];
  const staying = (await findRegrades(store)).filter((run) => !byId.has(run.run_id));
  const live = await liveAmong(store, going);
  for (const run of going) {
    const obstacle = obstacleTo(run, live, staying);
    if (obstacle) throw new UsageError(`${obstacle} Nothing was deleted.`);
  }
  const deletion = new Deletion(store, flags);
  await deletion.runs(going, await tracesBorrowedBy(store, staying));
  deletion.print();
}

async function removePushed(store: Store, names: string[], { dryRun = false, json }: DeletionFlags): Promise<void> {
  for (const name of names) await needPushed(store, name);
  const temporal = await findTemporal();
  await using schedules = temporal && new Schedules(temporal);
  const user = (await schedules?.list())?.find(({ input }) => names.includes(input.suite));
  if (user) {
    throw new UsageError(`A schedule runs ${user.input.suite}. First: passk schedule delete ${user.name}`);
  }
  if (!dryRun) await store.objects.remove(names.map(keys.pushed));
  if (json) printJson({ format: 1, dry_run: dryRun, pushed: names });
  else console.log(`${dryRun ? 'Would withdraw' : 'Withdrew'} ${names.join(', ')}. \`passk prune\` frees the space.`);
}
