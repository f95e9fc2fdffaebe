import { z } from 'zod';
import { configuredTemporal, type TemporalConfig } from './config.ts';
import type { Distribution } from './distribution.ts';
import { ensureRunning, type LocalService, runningSettings } from './lifecycle.ts';
import { choosePort, LOOPBACK } from './network.ts';
import { startServer } from './server.ts';

export const TEMPORAL_DISTRIBUTION: Distribution = {
  program: 'temporal',
  condaPackage: 'temporalio-cli',
  images: ['temporalio/temporal:1.7.0'],
  imageVariable: 'PASSK_TEMPORAL_IMAGE',
};

const NAMESPACE = 'default';

const DYNAMIC_CONFIG = [
  // Partitions spread a queue over a cluster. On one server they only add polling and forwarding.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
  // The check reports usage to Temporal's makers.
  'frontend.enableServerVersionCheck=false',
];

const settingsSchema = z.object({ port: z.int(), uiPort: z.int() });
type Settings = z.infer<typeof settingsSchema>;

export const localTemporal: LocalService<Settings> = {
  name: 'temporal',
  title: 'Temporal',
  settingsSchema,
  chooseSettings: async (earlier) => ({
    port: await choosePort(earlier?.port),
    uiPort: await choosePort(earlier?.uiPort),
  }),
  start: ({ port, uiPort }, awaitReady) =>
    startServer(
      TEMPORAL_DISTRIBUTION,
      {
        ports: [port, uiPort],
        // Halves the time in Go's garbage collector. A higher value saves little more, and the heap grows with it.
        env: { GOGC: '200' },
        args: ({ ip, dataFolder }) => [
          'server',
          'start-dev',
          `--ip=${ip}`,
          `--port=${port}`,
          `--ui-port=${uiPort}`,
          `--db-filename=${dataFolder}/temporal.db`,
          '--sqlite-pragma=journal_mode=WAL',
          '--sqlite-pragma=synchronous=FULL',
          '--log-level=error',
          ...DYNAMIC_CONFIG.map((setting) => `--dynamic-config-value=${setting}`),
        ],
      },
      awaitReady,
    ),
  healthRequest: ({ uiPort }) => ({ port: uiPort, path: `/api/v1/namespaces/${NAMESPACE}` }),
};

function configOf({ port, uiPort }: Settings): TemporalConfig {
  return { address: `${LOOPBACK}:${port}`, namespace: NAMESPACE, ui: `http://${LOOPBACK}:${uiPort}` };
}

/** The Temporal that the environment names, else the local one if it is up. Starts nothing. */
export async function findTemporal(): Promise<TemporalConfig | undefined> {
  const configured = configuredTemporal();
  if (configured) return configured;
  const settings = await runningSettings(localTemporal);
  return settings && configOf(settings);
}

/** The Temporal that the environment names, else the local one, which is started if it is down. */
export async function ensureTemporal(): Promise<TemporalConfig> {
  return (await findTemporal()) ?? configOf(await ensureRunning(localTemporal));
}
