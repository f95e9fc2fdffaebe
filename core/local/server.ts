import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachePath } from '../machine/cache.ts';
import { withLock } from '../machine/lock.ts';
import { announce, findProgram, runProgram } from '../machine/programs.ts';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { ensureDocker } from './docker.ts';
import { homeId, homePath } from './home.ts';
import { containersOf, type Instance, startProcess } from './instance.ts';
import { LOOPBACK } from './network.ts';

/** Where Temporal or MinIO can be had. */
export interface Distribution {
  program: string;
  condaPackage: string;
  image: string;
  imageVariable: string;
}

export interface Server {
  ports: number[];
  env: Record<string, string>;
  args(place: { ip: string; dataFolder: string }): string[];
}

export type Source = { program: string } | { condaClient: string } | { image: string };

/** PATH, else conda-forge, else a container. Naming an image asks for a container outright. */
export function sourceOf(distribution: Distribution): Source {
  const image = process.env[distribution.imageVariable];
  if (image) return { image };
  const program = findProgram(distribution.program) ?? installedByConda(distribution);
  if (program) return { program };
  const { MAMBA_EXE, CONDA_EXE } = process.env;
  // An activated conda is a shell function, and only these variables name its program.
  const clients = ['micromamba', 'mamba', 'conda', MAMBA_EXE, CONDA_EXE];
  const condaClient = clients.map((name) => name && findProgram(name)).find(Boolean);
  return condaClient ? { condaClient } : { image: distribution.image };
}

export async function startServer(distribution: Distribution, server: Server): Promise<Instance> {
  const source = sourceOf(distribution);
  if ('image' in source) return startContainer(distribution, source.image, server);
  const program = 'program' in source ? source.program : await installWithConda(source.condaClient, distribution);
  const args = server.args({ ip: LOOPBACK, dataFolder: homePath(distribution.program) });
  return startProcess(distribution.program, { program, args, env: server.env });
}

function condaPaths({ program }: Distribution): { prefix: string; program: string; finished: string } {
  const prefix = cachePath(`conda-${program}`);
  return { prefix, program: join(prefix, 'bin', program), finished: join(prefix, 'finished') };
}

function installedByConda(distribution: Distribution): string | undefined {
  const { program, finished } = condaPaths(distribution);
  return existsSync(finished) && existsSync(program) ? program : undefined;
}

async function installWithConda(client: string, distribution: Distribution): Promise<string> {
  const { prefix, program, finished } = condaPaths(distribution);
  await withLock(cachePath('conda.lock'), async () => {
    if (installedByConda(distribution)) return;
    announce(`Installing ${distribution.program} from conda-forge`);
    await rm(prefix, { recursive: true, force: true });
    const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
    await runProgram(client, ['create', ...options, distribution.condaPackage]).catch((cause: unknown) => {
      const mend = `Put ${distribution.program} on PATH, or name its image in ${distribution.imageVariable}.`;
      throw new Error(`${messageOf(cause)}\n${mend}`, { cause });
    });
    await writeFile(finished, '');
  });
  return program;
}

async function startContainer(distribution: Distribution, image: string, server: Server): Promise<Instance> {
  const { program, imageVariable } = distribution;
  const dockerHost = await ensureDocker();
  if (!dockerHost.startsWith('unix://')) {
    throw new UsageError(`${program} cannot run on the remote engine ${dockerHost}. Put ${program} on PATH.`);
  }
  const engine = await containersOf(dockerHost);
  const bridged = !(await engine.isPrivateEngine(engine.docker));
  const name = `passk-${program}-${homeId()}`;
  await engine.removeServiceContainer(engine.docker, name);
  try {
    await engine.startServiceContainer(engine.docker, {
      name,
      image,
      args: server.args({ ip: bridged ? '0.0.0.0' : LOOPBACK, dataFolder: engine.CONTAINER_DATA }),
      env: server.env,
      dataFolder: homePath(program),
      publishedPorts: bridged ? server.ports : [],
    });
  } catch (cause) {
    const mend = `Put ${program} or a conda client on PATH, or name another image in ${imageVariable}.`;
    throw new Error(`${image} did not start: ${messageOf(cause)}\n${mend}`, { cause });
  }
  return { container: name, dockerHost };
}
