import { announce } from '../machine/programs.ts';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { recordedVolume, withServiceData } from './data-volume.ts';
import { type Distribution, installWithConda, sourceOf } from './distribution.ts';
import { ensureDocker } from './docker.ts';
import { homeId, homePath } from './home.ts';
import { containersOf, startProcess } from './instance.ts';
import type { AwaitReady } from './lifecycle.ts';
import { LOOPBACK } from './network.ts';

interface Server {
  ports: number[];
  env: Record<string, string>;
  args(place: { ip: string; dataFolder: string }): string[];
}

/** Starts Temporal or MinIO from the first source that works. */
export async function startServer(distribution: Distribution, server: Server, awaitReady: AwaitReady): Promise<void> {
  const name = distribution.program;
  const source = sourceOf(distribution);
  if ('images' in source) return startContainer(distribution, source.images, server, awaitReady);
  let program: string;
  try {
    program = 'program' in source ? source.program : await installWithConda(source.condaClient, distribution);
  } catch (error) {
    announce(`${messageOf(error)}\nStarting ${name} as a container instead`);
    return startContainer(distribution, distribution.images, server, awaitReady);
  }
  const args = server.args({ ip: LOOPBACK, dataFolder: homePath(name) });
  await awaitReady(await startProcess(name, { program, args, env: server.env }));
}

async function startContainer(
  { program, imageVariable }: Distribution,
  images: string[],
  server: Server,
  awaitReady: AwaitReady,
): Promise<void> {
  const dockerHost = await ensureDocker();
  if (!dockerHost.startsWith('unix://')) {
    throw new UsageError(`${program} cannot run on the remote engine ${dockerHost}. Put ${program} on PATH.`);
  }
  const engine = await containersOf(dockerHost);
  const bridged = !(await engine.isPrivateEngine(engine.docker));
  const name = `passk-${program}-${homeId()}`;
  const args = server.args({ ip: bridged ? '0.0.0.0' : LOOPBACK, dataFolder: engine.CONTAINER_DATA });
  const container = { name, args, env: server.env, publishedPorts: bridged ? server.ports : [] };
  const canBeProgram = !recordedVolume(program);

  await withServiceData(program, dockerHost, engine, async (data) => {
    const failures: string[] = [];
    for (const image of await engine.pulledFirst(engine.docker, images)) {
      try {
        await engine.removeServiceContainer(engine.docker, name);
        await engine.startServiceContainer(engine.docker, { ...container, image, data });
        return await awaitReady({ container: name, dockerHost });
      } catch (error) {
        failures.push(`${image} did not start: ${messageOf(error)}`);
      }
    }
    await engine.removeServiceContainer(engine.docker, name);
    const fix = canBeProgram ? `Put ${program} on PATH, or name its image` : 'Name another image';
    throw new Error([...failures, `${fix} in ${imageVariable}.`].join('\n'));
  });
}
