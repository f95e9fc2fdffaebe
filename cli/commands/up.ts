import type { Command } from 'commander';
import { configuredStore, configuredTemporal } from '../../core/local/config.ts';
import { ensureDocker, ensureStore, ensureTemporal } from '../../core/local/index.ts';
import { reachStore, reachTemporal } from '../../core/local/reach.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { printable } from '../../core/util/text.ts';

export default function up(command: Command): void {
  command.option('--json', 'print the addresses as JSON').action(async (options: { json?: boolean }) => {
    await reachConfiguredServices();
    const [temporal, store, engine] = await Promise.all([ensureTemporal(), ensureStore(), prepareEngine()]);
    const addresses = {
      temporal_address: temporal.address,
      temporal_ui: temporal.ui ?? null,
      s3_endpoint: store.endpoint,
      docker_host: engine.host,
      default_image: engine.image,
    };
    if (options.json) return printJson(addresses);
    const rows = {
      Temporal: temporal.address,
      'Temporal UI': temporal.ui,
      Store: `${store.endpoint}, bucket ${store.bucket}`,
      Docker: engine.host,
      'Default image': engine.image,
    };
    for (const [title, value] of Object.entries(rows)) {
      if (value) console.log(title.padEnd(15) + printable(value));
    }
  });
}

async function reachConfiguredServices(): Promise<void> {
  const [temporal, store] = [configuredTemporal(), configuredStore()];
  await Promise.all([temporal && reachTemporal(temporal), store && reachStore(store)]);
}

async function prepareEngine(): Promise<{ host: string; image: string }> {
  const [host, { connectDocker }, { ensureDefaultImage }] = await Promise.all([
    ensureDocker(),
    import('../../core/sandbox/connect.ts'),
    import('../../core/sandbox/default-image.ts'),
  ]);
  return { host, image: await ensureDefaultImage(await connectDocker(host)) };
}
