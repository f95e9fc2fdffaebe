import { Readable } from 'node:stream';
import { pack } from 'tar-stream';
import { afterEach, expect, test, vi } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { awaitProgress } from '../../core/sandbox/default-image/progress.ts';
import { obtainImage, shareImage } from '../../core/sandbox/shipping.ts';
import { openImageStore } from '../../core/store/images.ts';
import { hasPrivateEngine, shared } from '../services/support.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';
import { startRegistry } from './registry.ts';

const docker = await connectDocker(shared.docker_host);
const imageStore = openImageStore(await openTestStore(createCli()));
afterEach(() => vi.unstubAllEnvs());

async function makeImage() {
  const repo = uniqueName('tiny');
  const files = pack();
  files.entry({ name: 'name' }, repo);
  files.finalize();
  await awaitProgress(await docker.importImage(Readable.from(files), { repo }));
  return (await docker.getImage(repo).inspect()).Id;
}

const remove = (id) => docker.getImage(id).remove({ force: true });

test('an engine that lacks an image gets the same one from the store', async () => {
  const id = await makeImage();
  await shareImage(docker, id, imageStore);
  await remove(id);
  await expect(obtainImage(docker, id)).rejects.toThrow('neither on this Docker engine nor in the store');
  expect((await obtainImage(docker, id, imageStore)).Id).toBe(id);
  await remove(id);
});

// Only an engine on this machine can reach the registry on loopback.
test.runIf(hasPrivateEngine)('with a repository set, an image goes through the registry, by digest', async () => {
  await using registry = await startRegistry('team', 'open-sesame');
  const addr = registry.address;

  const id = await makeImage();
  vi.stubEnv('PASSK_IMAGE_REPOSITORY', `${addr}/team/passk`);
  await expect(shareImage(docker, id, imageStore)).rejects.toThrow('PASSK_REGISTRY_PASSWORD');
  vi.stubEnv('PASSK_REGISTRY_USERNAME', 'team');
  vi.stubEnv('PASSK_REGISTRY_PASSWORD', 'open-sesame');
  await shareImage(docker, id, imageStore);
  expect(await imageStore.find(id)).toMatchObject({ reference: expect.stringContaining(`${addr}/team/passk@sha256:`) });
  await remove(id);
  expect((await obtainImage(docker, id, imageStore)).Id).toBe(id);

  // The image now came from a registry, so it is not sent again.
  const otherImageStore = openImageStore(await openTestStore(createCli()));
  await shareImage(docker, id, otherImageStore);
  expect(await otherImageStore.find(id)).toEqual(await imageStore.find(id));
  await remove(id);
});
