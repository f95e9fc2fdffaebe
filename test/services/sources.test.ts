import { chmodSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { awaitProgress } from '../../core/sandbox/default-image/progress.ts';
import { packFiles } from '../../core/util/archive.ts';
import { createCli, folderOf, uniqueName } from '../support/cli.ts';
import { hasPrivateEngine, pidOf, shared, sharedServices, stateOf } from './support.ts';

/** A machine with an empty cache, whose PATH holds only these scripts, and on which only MinIO is local. */
function machineWith(scripts, settings = {}) {
  const bin = folderOf(
    Object.fromEntries(Object.entries(scripts).map(([name, body]) => [name, `#!/bin/sh\nPATH=/usr/bin:/bin\n${body}`])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(bin, name), 0o755);
  const { docker, temporal } = sharedServices();
  const cli = createCli({
    PASSK_HOME: folderOf(),
    XDG_CACHE_HOME: folderOf(),
    PATH: bin,
    ...docker,
    ...temporal,
    ...settings,
  });
  onTestFinished(() => cli.run(['down']));
  return cli;
}

describe.runIf(hasPrivateEngine)('where MinIO comes from', () => {
  const realMinio = () => realpathSync(`/proc/${pidOf(process.env.PASSK_TEST_HOME, 'minio')}/exe`);

  test('PATH comes first, and a program that ends at once is quoted', async () => {
    const ended = await machineWith({ minio: 'echo "no such drive"; exit 1', conda: 'exit 1' }).run(['up']);
    expect(ended.status).toBe(3);
    expect(ended.stderr).toContain('MinIO ended as it started. Its log ends:\nno such drive');
  });

  test('a conda client installs it once, from conda-forge alone, and a broken-off install is done again', async () => {
    const calls = join(folderOf(), 'calls');
    const install = `mkdir -p "$8/bin"; ln -s "${realMinio()}" "$8/bin/minio"`;
    const cli = machineWith({ conda: `echo "$*" >>${calls}; ${install}; [ $(wc -l <${calls}) -gt 1 ]` });
    expect((await cli.run(['up'])).stderr).toContain('Put minio on PATH, or name its image in PASSK_MINIO_IMAGE');
    await cli.json(['up']);
    await cli.json(['down']);
    await cli.json(['up']);
    const call = expect.stringMatching(/^create .*--override-channels --channel conda-forge .* minio-server$/);
    expect(readFileSync(calls, 'utf8').trim().split('\n')).toEqual([call, call]);
  });

  test('with neither, it would be a container', async () => {
    const { checks } = await machineWith({}).json(['doctor']);
    expect(checks.find(({ subject }) => subject === 'store').message).toContain('as a container of');
  });

  test('as a container it starts, comes back after a kill, and is removed by down', async () => {
    const docker = await connectDocker(shared.docker_host);
    const image = uniqueName('minio-stand-in');
    const dockerfile = `FROM ${shared.default_image}\nCOPY minio /minio\nENTRYPOINT ["/minio"]`;
    const context = await packFiles([
      { type: 'file', path: 'Dockerfile', data: Buffer.from(dockerfile) },
      { type: 'file', path: 'minio', data: readFileSync(realMinio()), executable: true },
    ]);
    await awaitProgress(await docker.buildImage(context, { t: image }));
    onTestFinished(() => docker.getImage(image).remove({ force: true }));
    const cli = machineWith({}, { PASSK_MINIO_IMAGE: image });

    const { s3_endpoint } = await cli.json(['up']);
    const container = docker.getContainer(stateOf(cli.env.PASSK_HOME, 'minio').instance.container);
    await container.kill();
    expect((await cli.json(['up'])).s3_endpoint).toBe(s3_endpoint);
    expect((await fetch(s3_endpoint)).status).toBe(403);
    expect(await cli.json(['down'])).toEqual({ stopped: ['minio'] });
    await expect(container.inspect()).rejects.toThrow('no such container');
  });
});
