// Installs the libraries of a checkout unless they match the lock file. Plain JavaScript, since it runs before any.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Holds a file for each process that wants to install, named by its id. npm leaves a folder with such a name alone. */
const CLAIMS = 'node_modules/.passk-installing';

function packagesOf(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {};
}

function isInstalled() {
  const installed = packagesOf('node_modules/.package-lock.json');
  return Object.entries(packagesOf('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

/**
 * For `npm install --global GIT_URL`, npm prepares a temporary clone, but by mistake links that clone in as the global
 * package, over the files that it is unpacking there. What is left cannot run, even where npm reports success.
 */
function isGlobalGitInstall() {
  return process.env.npm_config_global === 'true' && basename(process.cwd()).startsWith('git-clone');
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}

/** Two npms in one folder break each other's files. Each process claims before it looks, so at most one finds itself alone. */
async function whenAlone(work) {
  const claim = join(CLAIMS, String(process.pid));
  for (let tries = 0; ; tries++) {
    mkdirSync(CLAIMS, { recursive: true });
    writeFileSync(claim, '');
    const other = readdirSync(CLAIMS)
      .map(Number)
      .find((pid) => pid !== process.pid && isAlive(pid));
    try {
      if (other === undefined) return work();
    } finally {
      rmSync(claim, { force: true });
    }
    if (tries === 5) console.error(`Waiting for process ${other} to install. If it is not doing so, remove ${CLAIMS}.`);
    await sleep(100 + 200 * Math.random());
  }
}

function install() {
  console.error('Installing libraries…');
  // The npm that runs this script passes its own settings down, and these must not apply.
  const here = ['--global=false', '--dry-run=false', '--prefix=.', '--include=dev'];
  const quietly = ['--no-save', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  return spawnSync('npm', ['install', ...here, ...quietly], { stdio: ['ignore', 2, 2] }).status ?? 1;
}

if (isGlobalGitInstall()) {
  console.error('npm cannot install passk globally from a git URL. Use: npm install --global "$(npm pack -s GIT_URL)"');
  process.exitCode = 1;
} else if (!isInstalled()) {
  process.exitCode = await whenAlone(() => (isInstalled() ? 0 : install()));
}
