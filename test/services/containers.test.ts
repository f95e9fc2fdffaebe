import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MINIO_DISTRIBUTION } from '../../core/local/minio.ts';
import { TEMPORAL_DISTRIBUTION } from '../../core/local/temporal.ts';
import { packagePath } from '../../core/package-path.ts';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { connectObjects } from '../../core/store/objects.ts';
import { folderOf } from '../support/cli.ts';
import { storeConfigOf } from '../support/store.ts';
import { buildStandIn, serveEngine } from './stand-ins.ts';
import { hasPrivateEngine, pidOf, shared, sharedServices, stateOf } from './support.ts';

const NOBODY = { uid: 65534, gid: 65534 };
const CLI = packagePath('dist/passk.js');
const [SILO, CHAINGUARD] = MINIO_DISTRIBUTION.images;
const nobodyCanRunPassk = () => spawnSync(process.execPath, [CLI, '--version'], { ...NOBODY, cwd: '/' }).status === 0;

test('Compose uses the same default images', () => {
  const compose = readFileSync(packagePath('deploy/compose.yaml'), 'utf8');
  for (const image of [SILO, TEMPORAL_DISTRIBUTION.images[0]]) expect(compose).toContain(`:-${image}}`);
});

describe.runIf(hasPrivateEngine && nobodyCanRunPassk())('for a user who is not root and has no conda', () => {
  let standIns = {};
  let docker;
  beforeAll(async () => {
    docker = await connectDocker(shared.docker_host);
    const build = async (name) => [name, await buildStandIn(docker, name)];
    standIns = Object.fromEntries(await Promise.all(['temporal', 'silo', 'chainguard'].map(build)));
  });
  afterAll(() => Promise.all(Object.values(standIns).map((tag) => docker.getImage(tag).remove({ force: true }))));

  /** An empty home folder, which is also the user's whole PATH. */
  async function newUser(settings = {}) {
    const engine = await serveEngine(NOBODY.uid);
    const HOME = folderOf();
    chownSync(HOME, NOBODY.uid, NOBODY.gid);
    const home = join(HOME, '.passk');
    const env = { HOME, PATH: HOME, TMPDIR: HOME, DOCKER_HOST: engine.host, ...settings };
    const passk = (...args) =>
      new Promise((resolve) => {
        execFile(process.execPath, [CLI, ...args], { ...NOBODY, cwd: HOME, env }, (error, stdout, stderr) =>
          resolve({ status: error?.code ?? 0, stdout, stderr }),
        );
      });
    const succeed = async (...args) => {
      const ended = await passk(...args);
      expect(ended.status, ended.stderr + ended.stdout).toBe(0);
      return ended.stdout;
    };
    const volumeOf = (service) => docker.getVolume(stateOf(home, `${service}-volume`).volume);
    onTestFinished(async () => {
      await passk('down');
      for (const service of ['temporal', 'minio']) {
        if (existsSync(join(home, `${service}-volume.json`))) await volumeOf(service).remove({ force: true });
      }
      engine.close();
    });
    const objects = () => connectObjects(storeConfigOf({ env: { PASSK_HOME: home, PASSK_S3_BUCKET: 'passk' } }));
    const putMinioOnPath = () => {
      copyFileSync(`/proc/${pidOf(process.env.PASSK_TEST_HOME, 'minio')}/exe`, join(HOME, 'minio'));
      chmodSync(join(HOME, 'minio'), 0o755);
    };
    return { engine, env, home, passk, succeed, volumeOf, objects, putMinioOnPath };
  }

  test('the first run works on the second image, and its results outlive a kill, down and a program on PATH', async () => {
    const { engine, home, passk, succeed, volumeOf, putMinioOnPath } = await newUser();
    engine.published.set(TEMPORAL_DISTRIBUTION.images[0], standIns.temporal);
    const failed = await passk('up');
    expect(failed.status).toBe(3);
    for (const words of [SILO, CHAINGUARD, 'PASSK_MINIO_IMAGE']) expect(failed.stderr).toContain(words);

    engine.published.set(CHAINGUARD, standIns.chainguard);
    await succeed('init', 'suite');
    const report = JSON.parse(await succeed('run', 'suite', '-k', '1', '--json'));
    expect(report).toMatchObject({ status: 'complete', trials: { passed: report.trials.planned } });
    expect([...readdirSync(join(home, 'minio')), ...readdirSync(join(home, 'temporal'))]).toEqual([]);

    const container = docker.getContainer(stateOf(home, 'minio').instance.container);
    await container.kill();
    putMinioOnPath();
    expect(await succeed('runs', '--json')).toContain(report.run_id);
    expect(JSON.parse(await succeed('down', '--json'))).toEqual({ stopped: ['temporal', 'minio'] });
    await expect(container.inspect()).rejects.toThrow('no such container');

    await volumeOf('minio').remove();
    expect(await passk('runs')).toMatchObject({ status: 2, stderr: expect.stringContaining('in the Docker volume') });
    rmSync(join(home, 'minio-volume.json'));
    await succeed('runs');
  });

  test('a home that a MinIO program wrote opens in a container, which also stands in for a failed conda', async () => {
    const { engine, env, home, succeed, objects, putMinioOnPath } = await newUser(sharedServices().temporal);
    putMinioOnPath();
    await succeed('runs');
    await objects().makeBucket();
    await objects().put('kept', Buffer.from('from before'));
    await succeed('down');

    env.PATH = folderOf({ conda: '#!/bin/sh\nexit 1' });
    for (const path of [env.PATH, join(env.PATH, 'conda')]) chmodSync(path, 0o755);
    engine.published.set(SILO, standIns.silo);
    await succeed('up');
    expect([...engine.pulled.keys()]).toEqual([SILO]);
    expect(String(await objects().get('kept'))).toBe('from before');
    expect(existsSync(join(home, 'minio-volume.json'))).toBe(false);
  });
});
