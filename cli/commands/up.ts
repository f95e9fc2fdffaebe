import type { Command } from 'commander';
import { startServices } from '../../api/services.ts';
import { print, printJson } from '../output.ts';

export default function up(command: Command): void {
  command.option('--json', 'print the addresses as JSON').action(async (options: { json?: boolean }) => {
    const addresses = await startServices();
    if (options.json) return printJson(addresses);
    const rows = {
      Temporal: addresses.temporal_address,
      'Temporal UI': addresses.temporal_ui,
      Store: `${addresses.s3_endpoint}, bucket ${addresses.s3_bucket}`,
      Docker: addresses.docker_host,
      'Default image': addresses.default_image,
    };
    for (const [title, value] of Object.entries(rows)) {
      if (value) print(title.padEnd(15) + value);
    }
  });
}
