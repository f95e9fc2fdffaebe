import type { Command } from 'commander';
import { type PruneOptions, pruneStore } from '../../api/delete-runs.ts';
import { timeSpan, wholeNumber } from '../flags.ts';
import { printDeleted } from './rm.ts';

export default function prune(command: Command): void {
  command
    .option('--older-than <span>', 'Delete runs that started longer ago, such as 30d or 12h', timeSpan)
    .option('--keep <n>', 'Spare the newest runs of each suite, and delete the others', wholeNumber(0))
    .option('--dry-run', 'Say what would go, and delete nothing')
    .option('--json', 'Print what went as JSON')
    .addHelpText('after', '\nWith both limits, a run must be past both. With neither, every listed run stays.')
    .action(async (flags: PruneOptions & { json?: boolean }) => printDeleted(await pruneStore(flags), flags));
}
