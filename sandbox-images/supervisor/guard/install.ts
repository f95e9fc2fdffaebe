import { chownSync, readdirSync, realpathSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Guard, RUNTIME, SCRATCH } from '../protocol.ts';
import { asUser, attempt, type User } from '../users.ts';
import { bashGuard } from './bash-guard.ts';
import { TEST_FILE } from './file-kinds.ts';

const SETTINGS_FILE = `${SCRATCH}/exit-guard.json`;
const BASH_GUARD_FILE = `${SCRATCH}/exit-guard.sh`;
/** Python runs a line of a `.pth` file that starts with `import`. Without the variable, this one does nothing. */
const PTH_LINE = `import os, sys; 'PASSK_GUARD' in os.environ and sys.version_info >= (3, 6) and (sys.path.append('${RUNTIME}'), __import__('passk_guard'), sys.path.pop())\n`;

/** What the exit guards, node-guard.ts and passk_guard.py, read from the file that `PASSK_GUARD` names. */
export interface ExitGuardSettings {
  workspace: string;
  /** Absolute paths, besides those that match `testPattern`. */
  tests: string[];
  testPattern: string;
  /** A file that changed after this time, in milliseconds, is the agent's work. */
  since: number;
}

/** Makes every Node, Python and Bash process of a verifier load its exit guard. Returns the variables to run it with. */
export function installExitGuards(
  settings: Omit<ExitGuardSettings, 'testPattern'>,
  { command }: Guard,
  user: User,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  writeFileSync(SETTINGS_FILE, JSON.stringify({ ...settings, testPattern: TEST_FILE.source }), { mode: 0o400 });
  writeFileSync(BASH_GUARD_FILE, bashGuard(settings.workspace, settings.tests, env.BASH_ENV), { mode: 0o400 });
  utimesSync(BASH_GUARD_FILE, settings.since / 1000, settings.since / 1000);
  for (const file of [SETTINGS_FILE, BASH_GUARD_FILE]) chownSync(file, user.uid, user.gid);
  // Python ignores PYTHONPATH under -I, and a command may set its own, so the guard also goes into site-packages.
  if (/py|make|tox|sh\b|\.\//i.test(command)) {
    const prefixes = (env.PATH ?? '').split(':').map((folder) => resolve(settings.workspace, folder, '..'));
    for (const prefix of new Set([...prefixes, `${settings.workspace}/.venv`, `${settings.workspace}/venv`])) {
      for (const folder of sitePackagesIn(prefix)) attempt(() => addPth(folder));
    }
  }
  return {
    PASSK_GUARD: SETTINGS_FILE,
    BASH_ENV: BASH_GUARD_FILE,
    NODE_OPTIONS: `--require=${RUNTIME}/node-guard.cjs ${env.NODE_OPTIONS ?? ''}`.trim(),
    PYTHONPATH: [RUNTIME, env.PYTHONPATH].filter(Boolean).join(':'),
  };
}

function sitePackagesIn(prefix: string): string[] {
  const pythons = (attempt(() => readdirSync(`${prefix}/lib`)) ?? []).filter((name) => name.startsWith('python3'));
  return pythons.flatMap((name) => ['site', 'dist'].map((kind) => `${prefix}/lib/${name}/${kind}-packages`));
}

/** Writes as the folder's owner, since the agent may have made it. */
function addPth(folder: string): void {
  const real = realpathSync(folder);
  if (!real.endsWith('-packages')) return;
  asUser(statSync(real), () => writeFileSync(`${real}/passk_guard.pth`, PTH_LINE, { flag: 'wx' }));
}
