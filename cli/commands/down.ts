import type { Command } from 'commander';
import { stopServices } from '../../api/services.ts';

export default function down(command: Command): void {
  command.option('--json', 'print what was stopped as JSON').action(async (options: { json?: boolean }) => {
    const { stopped, home } = await stopServices();
    if (options.json) console.log(JSON.stringify({ stopped }));
    else if (stopped.length === 0) console.log(`No service of ${home} is running.`);
    else console.log(`Stopped ${stopped.join(', ')}. The data stays in ${home}.`);
  });
}
