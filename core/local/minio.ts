import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { StoreConfig } from '../store/objects.ts';
import { configuredBucket, configuredStore } from './config.ts';
import type { Distribution } from './distribution.ts';
import { ensureRunning, type LocalService, runningSettings } from './lifecycle.ts';
import { choosePort, LOOPBACK } from './network.ts';
import { startServer } from './server.ts';

export const MINIO_DISTRIBUTION: Distribution = {
  program: 'minio',
  condaPackage: 'minio-server',
  // MinIO's makers no longer publish images. These are a maintained fork and a rebuild, on two different registries.
  images: [
    'docker.io/pgsty/silo:RELEASE.2026-10-26T00-00-00Z@sha256:7bb2aff6b89efe1cb1303c10fc21d579447434ed06649ac9ec05a5e2dbf30ad7',
    'cgr.dev/chainguard/minio@sha256:e70b2b1e74d79457f808710483bd726ff364529ca30736eaa15a6ab547d3a5a7',
  ],
  imageVariable: 'PASSK_MINIO_IMAGE',
};

const settingsSchema = z.object({ port: z.int(), accessKey: z.string(), secretKey: z.string() });
type Settings = z.infer<typeof settingsSchema>;

export const localMinio: LocalService<Settings> = {
  name: 'minio',
  title: 'MinIO',
  settingsSchema,
  chooseSettings: async (earlier) => ({
    port: await choosePort(earlier?.port),
    accessKey: earlier?.accessKey ?? randomBytes(10).toString('hex'),
    secretKey: earlier?.secretKey ?? randomBytes(20).toString('hex'),
  }),
  start: ({ port, accessKey, secretKey }, awaitReady) =>
    startServer(
      MINIO_DISTRIBUTION,
      {
        ports: [port],
        env: {
          MINIO_ROOT_USER: accessKey,
          MINIO_ROOT_PASSWORD: secretKey,
          MINIO_UPDATE: 'off',
          MINIO_BROWSER: 'off',
          MINIO_SCANNER_SPEED: 'slowest',
        },
        args: ({ ip, dataFolder }) => [
          'server',
          '--quiet',
          `--address=${ip}:${port}`,
          // Certificates in the user's own ~/.minio would turn TLS on.
          `--certs-dir=${dataFolder}/certs`,
          `${dataFolder}/objects`,
        ],
      },
      awaitReady,
    ),
  healthRequest: ({ port }) => ({ port, path: '/minio/health/cluster' }),
};

function configOf({ port, accessKey, secretKey }: Settings, bucket: string): StoreConfig {
  return { endpoint: `http://${LOOPBACK}:${port}`, bucket, accessKey, secretKey, region: 'us-east-1' };
}

/** The store that the environment names, else the local MinIO if it is up. Starts nothing. */
export async function findStore(): Promise<StoreConfig | undefined> {
  const configured = configuredStore();
  if (configured) return configured;
  const bucket = configuredBucket();
  const settings = await runningSettings(localMinio);
  return settings && configOf(settings, bucket);
}

/** The store that the environment names, else the local MinIO, which is started if it is down. */
export async function ensureStore(): Promise<StoreConfig> {
  return (await findStore()) ?? configOf(await ensureRunning(localMinio), configuredBucket());
}
