import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachePath, withCacheLock } from '../machine/cache.ts';
import { announce, findProgram, runProgram } from '../machine/programs.ts';
import { environment } from '../util/context.ts';
import { recordedVolume } from './data-volume.ts';

/** The places from which Temporal or MinIO can be installed. */
export interface Distribution {
  program: string;
  condaPackage: string;
  /** Tried in this order. Each takes the program's arguments as its command. */
  images: string[];
  imageVariable: string;
}

type Source = { program: string } | { condaClient: string } | { images: string[] };

/**
 * PATH, else conda-forge, else a container. Naming an image asks for a container, and so does a home whose data is in
 * a Docker volume, which no program outside the engine can read.
 */
export function sourceOf(distribution: Distribution): Source {
  const image = environment()[distribution.imageVariable];
  if (image) return { images: [image] };
  if (recordedVolume(distribution.program)) return { images: distribution.images };
  const program = findProgram(distribution.program) ?? installedByConda(distribution);
  if (program) return { program };
  const { MAMBA_EXE, CONDA_EXE } = environment();
  // An activated conda is a shell function, and only these variables name its program.
  const clients = ['micromamba', 'mamba', 'conda', MAMBA_EXE, CONDA_EXE];
  const condaClient = clients.map((name) => name && findProgram(name)).find(Boolean);
  return condaClient ? { condaClient } : { images: distribution.images };
}

function condaPaths({ program }: Distribution): { prefix: string; program: string; finished: string } {
  const prefix = cachePath(`conda-${program}`);
  return { prefix, program: join(prefix, 'bin', program), finished: join(prefix, 'finished') };
}

function installedByConda(distribution: Distribution): string | undefined {
  const { program, finished } = condaPaths(distribution);
  return existsSync(finished) && existsSync(program) ? program : undefined;
}

/** Gives the path of the installed program. */
export async function installWithConda(client: string, distribution: Distribution): Promise<string> {
  const { prefix, program, finished } = condaPaths(distribution);
  await withCacheLock('conda', async () => {
    if (installedByConda(distribution)) return;
    announce(`Installing ${distribution.program} from conda-forge`);
    await rm(prefix, { recursive: true, force: true });
    const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
    await runProgram(client, ['create', ...options, distribution.condaPackage]);
    if (!existsSync(program)) throw new Error(`${distribution.condaPackage} did not install ${program}.`);
    await writeFile(finished, '');
  });
  return program;
}
