import type { Command } from 'commander';
import { type Deleted, type DeleteOptions, deletePushed, deleteRuns } from '../../api/delete-runs.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { count } from '../../core/util/text.ts';
import { print, printJson } from '../output.ts';

type Flags = DeleteOptions & { json?: boolean };

export default function rm(command: Command): void {
  command
    .argument('<run...>', 'Run ids, unique prefixes of them, or "latest"')
    .option('--pushed', 'The arguments name pushed suites, not runs')
    .option('--dry-run', 'Say what would go, and delete nothing')
    .option('--json', 'Print what went as JSON')
    .action(async (names: string[], flags: Flags & { pushed?: boolean }) => {
      if (names.includes('')) throw new UsageError('An empty argument names nothing. Nothing was deleted.');
      if (!flags.pushed) return printDeleted(await deleteRuns(names, flags), flags);
      await deletePushed(names, flags);
      if (flags.json) printJson({ format: 1, dry_run: flags.dryRun === true, pushed: names });
      else
        print(`${flags.dryRun ? 'Would withdraw' : 'Withdrew'} ${names.join(', ')}. \`passk prune\` frees the space.`);
    });
}

export function printDeleted(deleted: Deleted, { dryRun = false, json }: Flags): void {
  const size = `${count(deleted.objects, 'object')}, ${(deleted.bytes / 1e6).toFixed(1)} MB`;
  const layers = deleted.layers ? `, and ${count(deleted.layers, 'image layer')}` : '';
  if (json) printJson({ format: 1, dry_run: dryRun, ...deleted });
  else
    print(
      ...deleted.runs,
      `${dryRun ? 'Would delete' : 'Deleted'} ${count(deleted.runs.length, 'run')}: ${size}${layers}.`,
    );
}
