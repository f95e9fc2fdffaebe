import type { Command } from 'commander';
import { stopServices } from '../../api/services.ts';
import { print, printJson } from '../output.ts';

export default function down(command: Command): void {
  command.option('--json', 'print what was stopped as JSON').action(async (options: { json?: boolean }) => {
    const { stopped, home } = await stopServices();
    if (options.json) printJson({ stopped });
    else if (stopped.length === 0) print(`No service of ${home} is running.`);
    else print(`Stopped ${stopped.join(', ')}. The data stays in ${home}.`);
  });
}
