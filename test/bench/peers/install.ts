import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cachePath } from '../../../core/machine/cache.ts';

export const run = promisify(execFile);

/** Gives a folder of passk's cache, which `fill` fills unless an earlier run has. */
async function cached(name, fill) {
  const folder = cachePath(`peers/${name}`);
  const mark = join(folder, '.installed');
  if (existsSync(mark)) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await fill(folder);
  writeFileSync(mark, '');
  return folder;
}

/** uv looks only on PATH, where pyenv's other versions are not. */
async function findPython() {
  const fromPyenv = () =>
    run('pyenv', ['prefix', '3.12']).then(
      ({ stdout }) => stdout.trim(),
      () => '>=3.12',
    );
  return process.env.UV_PYTHON ?? fromPyenv();
}

/** Gives the folder of programs of a virtual environment. UV_PYTHON names a Python where no 3.12 or later is found. */
export async function installPython(packages) {
  const uvFolder = await cached('uv', (folder) => run('python3', ['-m', 'pip', 'install', '--target', folder, 'uv']));
  const uv = join(uvFolder, 'bin/uv');
  const environment = await cached(packages[0], async (folder) => {
    await run(uv, ['venv', '--no-python-downloads', '--python', await findPython(), folder]);
    await run(uv, ['pip', 'install', '--python', join(folder, 'bin/python'), ...packages]);
  });
  return join(environment, 'bin');
}

/** Gives the node_modules folder. Optional packages are left out, since promptfoo's are SDKs of other providers. */
export async function installNode(packages) {
  const flags = ['--omit=optional', '--ignore-scripts', '--no-audit'];
  const prefix = await cached(packages[0], (folder) =>
    run('npm', ['install', '--prefix', folder, ...flags, ...packages]),
  );
  return join(prefix, 'node_modules');
}

/** Gives the variables under which `docker compose` works. Where it is missing, it comes from conda-forge. */
export async function installCompose() {
  const isInstalled = await run('docker', ['compose', 'version']).then(Boolean, () => false);
  if (isInstalled) return {};
  // The later builds give their version as "dev", which Inspect refuses.
  const compose = 'docker-compose=2.40.1';
  const config = await cached(compose, async (folder) => {
    await run('micromamba', ['create', '-y', '-p', join(folder, 'env'), '-c', 'conda-forge', compose]);
    mkdirSync(join(folder, 'cli-plugins'));
    symlinkSync('../env/bin/docker-compose', join(folder, 'cli-plugins/docker-compose'));
  });
  return { DOCKER_CONFIG: config };
}
