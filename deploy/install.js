// Installs the libraries of a checkout unless they match the lock file. Plain JavaScript, since it runs before any.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { withLock } from '../core/machine/lock.js';

/** Two npms in one folder break each other's files. npm leaves a folder whose name starts with a dot alone. */
const LOCK = 'node_modules/.passk-install.lock';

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

async function install() {
  console.error('Installing libraries…');
  // The npm that runs this script passes its own settings down, and these must not apply.
  const here = ['--global=false', '--dry-run=false', '--prefix=.', '--include=dev'];
  const quietly = ['--no-save', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  const [status] = await once(spawn('npm', ['install', ...here, ...quietly], { stdio: ['ignore', 2, 2] }), 'exit');
  return status ?? 1;
}

if (isGlobalGitInstall()) {
  console.error('npm cannot install passk globally from a git URL. Use: npm install --global "$(npm pack -s GIT_URL)"');
  process.exitCode = 1;
} else if (!isInstalled()) {
  process.exitCode = await withLock(LOCK, async () => (isInstalled() ? 0 : install()));
}
