import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { carryOn } from '../../api/run/carry-on.ts';
import { type ConcludeFlags, conclude } from '../../api/run/conclude.ts';
import { addDriveOptions, RUN_ARGUMENT, settingsOf } from '../../api/run/options.ts';
import { list, wholeNumber } from '../flags.ts';
import { addReportOptions } from '../report-output.ts';

export default function retry(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .option('--shard <n>', 'Only this shard, as `passk status` numbers them', shardNumbers);
  addReportOptions(addDriveOptions(command));
  command.action(async (reference: string, flags: ConcludeFlags & { shard?: number[] }) => {
    const store = await connectStore();
    const run = await store.runs.resolve(reference);
    const { shard: shards, queue, detach } = flags;
    await carryOn(store, run, { take: 'errored', shards, settings: settingsOf(flags), queue, detach });
    await conclude(store, run, flags);
  });
}

function shardNumbers(value: string, earlier: number[] = []): number[] {
  return [...earlier, ...list(value).map(wholeNumber(0))];
}
