import { chmodSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createCli, folderOf } from '../support/cli.ts';
import { hasPrivateEngine, pidOf, sharedServices } from './support.ts';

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
    expect(ended.stderr).toContain('MinIO exited during start-up. The end of its log:\nno such drive');
  });

  test('a conda client installs it once, from conda-forge alone, and a broken-off install is done again', async () => {
    const calls = join(folderOf(), 'calls');
    const install = `mkdir -p "$8/bin"; ln -s "${realMinio()}" "$8/bin/minio"`;
    const cli = machineWith({ conda: `echo "$*" >>${calls}; ${install}; [ $(wc -l <${calls}) -gt 1 ]` });
    // The fallback to a container meets an engine that is not there, so no registry is asked.
    const failed = await cli.run(['up'], { env: { DOCKER_HOST: `unix://${folderOf()}/none.sock` } });
    expect(failed.stderr).toMatch(/conda failed.*Starting minio as a container instead/s);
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

  test('doctor names a frozen one', async () => {
    const cli = machineWith({ minio: `exec "${realMinio()}" "$@"` });
    await cli.json(['up']);
    const pid = pidOf(cli.env.PASSK_HOME, 'minio');
    process.kill(pid, 'SIGSTOP');
    const { checks } = await cli.json(['doctor'], { status: 2 }).finally(() => process.kill(pid, 'SIGCONT'));
    expect(checks.filter(({ status }) => status === 'problem')).toEqual([
      { subject: 'store', status: 'problem', message: expect.stringContaining('running but does not answer') },
    ]);
  });
});
