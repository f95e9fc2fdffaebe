import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureDebianProgram, isRootOnDebian } from '../../core/machine/debian.ts';
import { packagePath } from '../../core/package-path.ts';

const SERVICE_FILES = ['docker.pid', 'minio.json', 'temporal.json'];

/** Tests use local services even where the environment names others. */
function passk(command, home) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TEMPORAL_|PASSK_S3_)/.test(name));
  const env = { ...Object.fromEntries(inherited), PASSK_HOME: home };
  return spawnSync(process.execPath, [packagePath('dist/passk.js'), command], { env, stdio: ['ignore', 'ignore', 2] });
}

/** Stops the services of every home in the folder, which includes those that a failed test left running. */
function removeScratch(scratch) {
  const folders = readdirSync(scratch).map((name) => join(scratch, name));
  const homes = folders.filter((folder) => SERVICE_FILES.some((name) => existsSync(join(folder, name))));
  for (const home of homes) passk('down', home);
  rmSync(scratch, { recursive: true, force: true });
}

/** Brings up PASSK_TEST_HOME and leaves it running. Without one, the home is temporary like the tests' own folders. */
export default async function setUp() {
  if (!existsSync(packagePath('dist/passk.js'))) throw new Error('Run `npm run build` first, or use `npm test`.');
  const scratch = mkdtempSync(join(tmpdir(), 'passk-test-'));
  chmodSync(scratch, 0o755);
  // Not a tear-down, which vitest skips when it is interrupted.
  process.once('exit', () => removeScratch(scratch));
  process.env.TMPDIR = scratch;
  process.env.PASSK_TEST_HOME ||= join(scratch, 'home');
  if (passk('up', process.env.PASSK_TEST_HOME).status !== 0) throw new Error('The services did not start.');
  if (isRootOnDebian()) await ensureDebianProgram('chromium', 'chromium');
}
