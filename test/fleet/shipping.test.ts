import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pack } from 'tar-stream';
import { afterEach, expect, test, vi } from 'vitest';
import { findProgram } from '../../core/machine/programs.ts';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { awaitProgress } from '../../core/sandbox/default-image/progress.ts';
import { obtainImage, shareImage } from '../../core/sandbox/shipping.ts';
import { openDepot } from '../../core/store/depot.ts';
import { until } from '../runs/support.ts';
import { closedPort, hasPrivateEngine, shared } from '../services/support.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';

const docker = await connectDocker(shared.docker_host);
const depot = openDepot(await openTestStore(createCli()));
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
  await shareImage(docker, id, depot);
  await remove(id);
  await expect(obtainImage(docker, id)).rejects.toThrow('neither on this Docker engine nor in the store');
  expect((await obtainImage(docker, id, depot)).Id).toBe(id);
  await remove(id);
});

/** Debian's package of that name has the program. */
const registry = findProgram('docker-registry');

test.runIf(registry && hasPrivateEngine)(
  'with a repository set, an image goes through the registry, by digest',
  async () => {
    const addr = `127.0.0.1:${await closedPort()}`;
    const folder = folderOf({ users: 'team:$2b$04$V5PhHY0yxiooLXjEnJ9O3Omee3YgxoHbBwFLT1/LUcdQxU15iaoUO' });
    const auth = { htpasswd: { realm: 'test', path: join(folder, 'users') } };
    folderOf({ 'config.yml': { version: '0.1', http: { addr }, storage: { inmemory: {} }, auth } }, folder);
    const server = spawn(registry, ['serve', join(folder, 'config.yml')], { stdio: 'ignore' });
    using _stopping = { [Symbol.dispose]: () => server.kill() };
    await until(() => fetch(`http://${addr}/`).catch(() => false));

    const id = await makeImage();
    vi.stubEnv('PASSK_IMAGE_REPOSITORY', `${addr}/team/passk`);
    await expect(shareImage(docker, id, depot)).rejects.toThrow('PASSK_REGISTRY_PASSWORD');
    vi.stubEnv('PASSK_REGISTRY_USERNAME', 'team');
    vi.stubEnv('PASSK_REGISTRY_PASSWORD', 'open-sesame');
    await shareImage(docker, id, depot);
    expect(await depot.find(id)).toMatchObject({ reference: expect.stringContaining(`${addr}/team/passk@sha256:`) });
    await remove(id);
    expect((await obtainImage(docker, id, depot)).Id).toBe(id);

    // The image now came from a registry, so it is not sent again.
    const otherDepot = openDepot(await openTestStore(createCli()));
    await shareImage(docker, id, otherDepot);
    expect(await otherDepot.find(id)).toEqual(await depot.find(id));
    await remove(id);
  },
);
