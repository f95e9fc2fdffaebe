import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { StoreConfig } from '../store/objects.ts';
import { configuredBucket, configuredStore } from './config.ts';
import { ensureRunning, type LocalService, runningSettings } from './lifecycle.ts';
import { choosePort, LOOPBACK } from './network.ts';
import { type Distribution, startServer } from './server.ts';

export const MINIO_DISTRIBUTION: Distribution = {
  program: 'minio',
  condaPackage: 'minio-server',
  image: 'quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z',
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
  start: ({ port, accessKey, secretKey }) =>
    startServer(MINIO_DISTRIBUTION, {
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
    }),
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
