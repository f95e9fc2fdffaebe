import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { z } from 'zod';
import type { ServiceData } from '../sandbox/service-container.ts';
import { UsageError } from '../schemas/errors.ts';
import { homePath, readHomeFile, writeHomeFile } from './home.ts';
import type { containersOf } from './instance.ts';

const recordSchema = z.object({ volume: z.string().min(1), dockerHost: z.string() });
const recordName = (service: string): string => `${service}-volume.json`;

/** The Docker volume that holds this service's data, if the data is not in the home itself. */
export function recordedVolume(service: string): z.infer<typeof recordSchema> | undefined {
  return readHomeFile(recordName(service), recordSchema);
}

/**
 * Calls `start` with the place where a service's container keeps its data. Data that is already in the home stays
 * there. New data goes into a named volume, because folders shared with an engine's virtual machine are slow and do not
 * lock or sync reliably.
 */
export async function withServiceData(
  service: string,
  dockerHost: string,
  engine: Awaited<ReturnType<typeof containersOf>>,
  start: (data: ServiceData) => Promise<void>,
): Promise<void> {
  const recorded = recordedVolume(service);
  if (recorded) {
    if (await engine.hasVolume(engine.docker, recorded.volume)) return start({ volume: recorded.volume });
    throw new UsageError(
      `The data of ${service} is in the Docker volume ${recorded.volume}, which the engine at ${dockerHost} does not ` +
        `have. It was made at ${recorded.dockerHost}. Set DOCKER_HOST to that engine, or, if the volume was removed, ` +
        `delete ${homePath(recordName(service))} to start with no data.`,
    );
  }
  if (readdirSync(homePath(service)).length > 0) return start({ folder: homePath(service) });
  const volume = `passk-${service}-${randomBytes(6).toString('hex')}`;
  await engine.docker.createVolume({ Name: volume });
  writeHomeFile(recordName(service), { volume, dockerHost });
  try {
    await start({ volume });
  } catch (error) {
    // The service never ran, so the volume holds nothing, and a program on PATH may still take its place.
    await engine.docker.getVolume(volume).remove();
    rmSync(homePath(recordName(service)));
    throw error;
  }
}
