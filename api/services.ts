import { configuredStore, configuredTemporal } from '../core/local/config.ts';
import { ensureDocker, privateEngine } from '../core/local/docker.ts';
import { passkHome } from '../core/local/home.ts';
import { stopService } from '../core/local/lifecycle.ts';
import { ensureStore, localMinio } from '../core/local/minio.ts';
import { reachStore, reachTemporal } from '../core/local/reach.ts';
import { ensureTemporal, localTemporal } from '../core/local/temporal.ts';

interface ServiceAddresses {
  temporal_address: string;
  temporal_ui: string | null;
  s3_endpoint: string;
  s3_bucket: string;
  docker_host: string;
  default_image: string;
}

/** Checks the services that the environment names, starts the others locally, and builds the default image. */
export async function startServices(): Promise<ServiceAddresses> {
  const configured = { temporal: configuredTemporal(), store: configuredStore() };
  await Promise.all([
    configured.temporal && reachTemporal(configured.temporal),
    configured.store && reachStore(configured.store),
  ]);
  const [temporal, store, engine] = await Promise.all([ensureTemporal(), ensureStore(), prepareEngine()]);
  return {
    temporal_address: temporal.address,
    temporal_ui: temporal.ui ?? null,
    s3_endpoint: store.endpoint,
    s3_bucket: store.bucket,
    ...engine,
  };
}

async function prepareEngine(): Promise<Pick<ServiceAddresses, 'docker_host' | 'default_image'>> {
  const [host, { connectDocker }, { ensureDefaultImage }] = await Promise.all([
    ensureDocker(),
    import('../core/sandbox/connect.ts'),
    import('../core/sandbox/default-image.ts'),
  ]);
  return { docker_host: host, default_image: await ensureDefaultImage(await connectDocker(host)) };
}

/** Stops the local services, and names those that were running. Their data stays in `home`. */
export async function stopServices(): Promise<{ stopped: string[]; home: string }> {
  const [temporal, minio] = await Promise.all([stopService(localTemporal), stopService(localMinio)]);
  // Docker stops last, since the other two may be its containers.
  const docker = await stopService(privateEngine);
  const stopped = Object.entries({ temporal, minio, docker }).flatMap(([name, wasUp]) => (wasUp ? [name] : []));
  return { stopped, home: passkHome() };
}
