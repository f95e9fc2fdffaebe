import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type Dockerode from 'dockerode';
import { withCacheLock } from '../machine/cache.ts';
import { announce } from '../machine/programs.ts';
import { packagePath } from '../package-path.ts';
import { messageOf } from '../schemas/errors.ts';
import { packFiles } from '../util/archive.ts';
import { environment, notice } from '../util/context.ts';
import { hashJson } from '../util/hash.ts';
import { buildImage } from './build-image.ts';
import { isPrivateEngine } from './connect.ts';
import { bootstrapRootFileSystem, canBootstrap } from './default-image/bootstrap.ts';
import { awaitProgress } from './default-image/progress.ts';

export const DEFAULT_REPOSITORY = 'passk-default';
const RECIPE = packagePath('sandbox-images/default');
/** What the Dockerfile and its base image set, for an image that is imported instead. */
const IMPORTED_SETTINGS = [
  'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8',
  'CMD ["bash"]',
];

function recipeTag(): string {
  const names = readdirSync(RECIPE).sort();
  return hashJson(names.map((name) => [name, readFileSync(join(RECIPE, name), 'utf8')])).slice(0, 12);
}

export function defaultImageName(): string {
  return `${DEFAULT_REPOSITORY}:${recipeTag()}`;
}

export async function hasImage(docker: Dockerode, name: string): Promise<boolean> {
  try {
    await docker.getImage(name).inspect();
    return true;
  } catch (error) {
    if ((error as { statusCode?: number }).statusCode === 404) return false;
    throw error;
  }
}

/** The name of the default sandbox image, which is made first if the engine lacks it. */
export async function ensureDefaultImage(docker: Dockerode): Promise<string> {
  const name = defaultImageName();
  if (await hasImage(docker, name)) return name;
  await withCacheLock('engine-image', async () => {
    if (await hasImage(docker, name)) return;
    if (await isPrivateEngine(docker)) await importBootstrapped(docker);
    else await buildOrBootstrap(docker);
  });
  return name;
}

async function buildOrBootstrap(docker: Dockerode): Promise<void> {
  announce('Building the default sandbox image, once');
  const baseImage = environment().PASSK_BASE_IMAGE;
  const files = readdirSync(RECIPE).map((path) => ({ path, data: readFileSync(join(RECIPE, path)) }));
  try {
    await buildImage(docker, {
      context: await packFiles(files.map((file) => ({ ...file, type: 'file', executable: false }))),
      dockerfile: 'Dockerfile',
      tag: defaultImageName(),
      buildArgs: baseImage ? { BASE_IMAGE: baseImage } : undefined,
    });
  } catch (cause) {
    const failure = `The default image could not be made. ${messageOf(cause)}`;
    if (!canBootstrap()) {
      throw new Error(`${failure}\nSet PASSK_BASE_IMAGE to a Node image on Debian that the engine can get.`, { cause });
    }
    notice(failure);
    await importBootstrapped(docker);
  }
}

async function importBootstrapped(docker: Dockerode): Promise<void> {
  const tag = recipeTag();
  const archive = await bootstrapRootFileSystem(RECIPE, tag);
  announce('Loading the default sandbox image');
  const options = { repo: DEFAULT_REPOSITORY, tag, changes: IMPORTED_SETTINGS.join('\n') };
  await awaitProgress(await docker.importImage(createReadStream(archive), options));
}
