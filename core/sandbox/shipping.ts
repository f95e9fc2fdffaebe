import type Dockerode from 'dockerode';
import { announce } from '../machine/programs.ts';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { ImageStore } from '../schemas/images.ts';
import { environment } from '../util/context.ts';
import { awaitProgress } from './default-image/progress.ts';
import { ifFound, sandboxFault } from './docker-errors.ts';

/** Engines with different image stores give one image different ids, so it travels under a tag made of its first. */
const SHARED = 'passk-shared';

const tagOf = (id: string): string => id.replace('sha256:', '');
const shortId = (id: string): string => tagOf(id).slice(0, 12);

async function findImage(docker: Dockerode, id: string): Promise<Dockerode.ImageInspectInfo | undefined> {
  return (await ifFound(docker.getImage(id).inspect())) ?? ifFound(docker.getImage(`${SHARED}:${tagOf(id)}`).inspect());
}

/** The image that had this id where it was made, from the image store if this engine lacks it. */
export async function obtainImage(
  docker: Dockerode,
  id: string,
  imageStore?: ImageStore,
): Promise<Dockerode.ImageInspectInfo> {
  const local = await findImage(docker, id);
  if (local) return local;
  const source = await imageStore?.find(id);
  if (!source) throw sandboxFault(lacks(id), 'give_up');
  if ('reference' in source) {
    const { reference } = source;
    await awaitProgress(await docker.pull(reference, { authconfig: loginFor(reference) }));
    await docker.getImage(reference).tag({ repo: SHARED, tag: tagOf(id) });
  } else {
    const archive = source.archive();
    const broken = new Promise<never>((_, reject) => archive.on('error', reject));
    await Promise.race([docker.loadImage(archive, { quiet: true }).then(awaitProgress), broken]);
  }
  return docker.getImage(`${SHARED}:${tagOf(id)}`).inspect();
}

/** Puts an image where other engines find it: in the registry that it came from, the team's own, or else the store. */
export async function shareImage(docker: Dockerode, id: string, imageStore: ImageStore): Promise<void> {
  const image = await findImage(docker, id);
  if (!image) throw new UsageError(lacks(id));
  for (const reference of image.RepoDigests ?? []) {
    if (await isPullable(docker, reference)) return imageStore.putReference(id, reference);
  }
  const repository = environment().PASSK_IMAGE_REPOSITORY;
  announce(`Sending the image ${shortId(id)} to ${repository || 'the store'}, once`);
  if (repository)
    return imageStore.putReference(id, await pushImage(docker, image.Id, { repo: repository, tag: tagOf(id) }));
  await docker.getImage(image.Id).tag({ repo: SHARED, tag: tagOf(id) });
  await imageStore.putArchive(id, await docker.getImage(`${SHARED}:${tagOf(id)}`).get());
}

function lacks(id: string): string {
  return (
    `The image ${shortId(id)} is neither on this Docker engine nor in the store. Resume the run on the machine that ` +
    'started it, which with --queue also sends the image, or start a new run.'
  );
}

/** Gives a reference by digest, which no later push can change. */
async function pushImage(docker: Dockerode, id: string, { repo, tag }: { repo: string; tag: string }): Promise<string> {
  try {
    await docker.getImage(id).tag({ repo, tag });
    await awaitProgress(await docker.getImage(repo).push({ tag, authconfig: loginFor(`${repo}@`) }));
    const { Descriptor } = await describeRemote(docker, `${repo}:${tag}`, loginFor(`${repo}@`));
    return `${repo}@${Descriptor.digest}`;
  } catch (cause) {
    const fix = 'Check PASSK_IMAGE_REPOSITORY, PASSK_REGISTRY_USERNAME and PASSK_REGISTRY_PASSWORD.';
    throw new UsageError(`An image could not be pushed to ${repo}: ${messageOf(cause)}\n${fix}`, { cause });
  }
}

/** Asks with no more rights than a worker has. Some engines list a digest for images that were never in a registry. */
async function isPullable(docker: Dockerode, reference: string): Promise<boolean> {
  if (reference.startsWith('passk-')) return false;
  return describeRemote(docker, reference, loginFor(reference)).then(
    () => true,
    () => false,
  );
}

function describeRemote(
  docker: Dockerode,
  name: string,
  authconfig: object,
): Promise<{ Descriptor: { digest: string } }> {
  return docker.getImage(name).distribution({ authconfig });
}

/** The password goes to the team's own repository and nowhere else. */
function loginFor(reference: string): Dockerode.AuthConfig {
  const { PASSK_IMAGE_REPOSITORY: repository, PASSK_REGISTRY_USERNAME, PASSK_REGISTRY_PASSWORD } = environment();
  if (!repository || !reference.startsWith(`${repository}@`)) return {};
  return { username: PASSK_REGISTRY_USERNAME, password: PASSK_REGISTRY_PASSWORD };
}
