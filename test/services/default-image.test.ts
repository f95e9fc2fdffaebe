import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../core/machine/programs.ts';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { closedPort, hasPrivateEngine, shared, sharedServices } from './support.ts';

async function outputOf(docker, script) {
  const options = { Image: shared.default_image, Cmd: ['bash', '-ec', script], User: '1000', Tty: true };
  const container = await docker.createContainer({ ...options, NetworkDisabled: true });
  await container.start();
  await container.wait();
  const output = String(await container.logs({ stdout: true }));
  await container.remove();
  return output.trim().split('\r\n');
}

test('the default image has its tools, its user and compiled Python', async () => {
  const script = `
    type git grep sed find ps npm pip /usr/local/bin/node >/dev/null
    test -s /etc/ssl/certs/ca-certificates.crt
    id -un
    node -p '"runs"'
    python -c 'import asyncio, ensurepip, os, venv; print(os.path.exists(asyncio.__cached__))'`;
  expect(await outputOf(await connectDocker(shared.docker_host), script)).toEqual(['agent', 'runs', 'True']);
});

test.runIf(hasPrivateEngine)(
  "a user's engine that reaches no registry gets the image from Debian packages",
  async () => {
    const folder = folderOf({ 'daemon.json': {} });
    const host = `unix://${join(folder, 'sock')}`;
    // Its own namespaces keep its network and mounts from the machine's.
    const flags = [`-H=${host}`, '--config-file=daemon.json', '--bridge=none', '--iptables=false'];
    const paths = [`--data-root=${folder}/data`, `--exec-root=/run/${uniqueName('passk')}`, `--pidfile=${folder}/pid`];
    const start = [
      '--net',
      '--mount',
      'sh',
      '-c',
      'mount -t tmpfs tmpfs /run && exec "$@"',
      'sh',
      findProgram('dockerd'),
    ];
    const engine = spawn('unshare', [...start, ...flags, ...paths], { cwd: folder, stdio: 'ignore' });
    onTestFinished(() => engine.kill() && once(engine, 'exit'));
    const docker = await vi.waitFor(() => connectDocker(host), { timeout: 60_000 });

    const { temporal, store } = sharedServices();
    const baseImage = `127.0.0.1:${await closedPort()}/node`;
    const ended = await createCli({ ...temporal, ...store, DOCKER_HOST: host, PASSK_BASE_IMAGE: baseImage }).run([
      'up',
    ]);

    expect(ended).toMatchObject({ status: 0, stderr: expect.stringMatching(/did not build:\n.*127\.0\.0\.1/) });
    expect((await docker.getImage(shared.default_image).inspect()).Config.Cmd).toEqual(['bash']);
  },
);
