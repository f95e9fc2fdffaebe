import type { Command } from 'commander';
import { cancelRun } from '../../api/run/control.ts';
import { RUN_ARGUMENT } from '../flags.ts';
import { print, printJson } from '../output.ts';

export default function cancel(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .option('--json', "Print the run's state as JSON")
    .action(async (reference: string, flags: { json?: boolean }) => {
      const { run_id, state, hadEnded } = await cancelRun(reference);
      if (flags.json) printJson({ format: 1, run_id, state });
      else if (hadEnded) print(`Run ${run_id} has already ended.`);
      else print(`Run ${run_id} is cancelled, and its results are kept. To continue: passk resume ${run_id}`);
    });
}
