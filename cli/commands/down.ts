import type { Command } from 'commander';
import { stopDocker } from '../../core/local/docker.ts';
import { passkHome } from '../../core/local/home.ts';
import { stopService } from '../../core/local/lifecycle.ts';
import { localMinio } from '../../core/local/minio.ts';
import { localTemporal } from '../../core/local/temporal.ts';

export default function down(command: Command): void {
  command.option('--json', 'print what was stopped as JSON').action(async (options: { json?: boolean }) => {
    const [temporal, minio] = await Promise.all([stopService(localTemporal), stopService(localMinio)]);
    // Last, since the other two may be its containers.
    const docker = await stopDocker();
    const stopped = Object.entries({ temporal, minio, docker }).flatMap(([name, wasUp]) => (wasUp ? [name] : []));
    if (options.json) console.log(JSON.stringify({ stopped }));
    else if (stopped.length === 0) console.log(`No service of ${passkHome()} is running.`);
    else console.log(`Stopped ${stopped.join(', ')}. The data stays in ${passkHome()}.`);
  });
}
