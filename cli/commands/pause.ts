import type { Command } from 'commander';
import { pauseRun } from '../../api/run/control.ts';
import { RUN_ARGUMENT } from '../flags.ts';
import { print, printJson } from '../output.ts';

export default function pause(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .option('--json', "Print the run's state as JSON")
    .action(async (reference: string, flags: { json?: boolean }) => {
      const { run_id, state, hadEnded } = await pauseRun(reference);
      if (flags.json) printJson({ format: 1, run_id, state });
      else if (hadEnded) print(`Run ${run_id} has already ended.`);
      else print(`Run ${run_id} is paused. Trials in flight will finish. To continue: passk resume ${run_id}`);
    });
}
