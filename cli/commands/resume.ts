import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { carryOn } from '../../api/run/carry-on.ts';
import { type ConcludeFlags, conclude } from '../../api/run/conclude.ts';
import { addDriveOptions, RUN_ARGUMENT, settingsOf } from '../../api/run/options.ts';
import { addReportOptions } from '../report-output.ts';

export default function resume(command: Command): void {
  addReportOptions(addDriveOptions(command.argument(...RUN_ARGUMENT)));
  command.action(async (reference: string, flags: ConcludeFlags) => {
    const store = await connectStore();
    const run = await store.runs.resolve(reference);
    await carryOn(store, run, {
      take: 'unfinished',
      settings: settingsOf(flags),
      queue: flags.queue,
      detach: flags.detach,
    });
    await conclude(store, run, flags);
  });
}
