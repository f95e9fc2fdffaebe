import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';

const INSTALL_TIMEOUT_MS = 600_000;
const repository = folderOf();

/** A user's shell: with npm's settings, but without those that `npm test` adds for this checkout. */
const shell = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
);

async function run(cwd, program, args, env = shell) {
  return (await promisify(execFile)(program, args, { cwd, env })).stdout;
}

const install = (cwd, ...args) => run(cwd, 'npm', ['install', '--prefer-offline', '--no-audit', ...args]);

async function expectStarterSuiteToRun(passk) {
  const folder = folderOf();
  const { env } = createCli();
  await run(folder, passk, ['init', 'suite'], env);
  const report = JSON.parse(await run(folder, passk, ['run', 'suite', '--trials', '1', '--json'], env));
  expect(report.status).toBe('complete');
  expect(report.trials.passed).toBeGreaterThan(0);
}

beforeAll(async () => {
  const listed = await run(packagePath('.'), 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const path of listed.split('\0').filter((path) => path && existsSync(packagePath(path)))) {
    cpSync(packagePath(path), join(repository, path));
  }
  await run(repository, 'git', ['init']);
  await run(repository, 'git', ['add', '.']);
  const settings = ['user.name=test', 'user.email=test@example.test', 'commit.gpgsign=false'].flatMap((setting) => [
    '-c',
    setting,
  ]);
  await run(repository, 'git', [...settings, 'commit', '--no-verify', '--message=Copy the checkout']);
});

test('installed from a package file, with no install script, init and run work', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const prefix = folderOf();
  symlinkSync(packagePath('node_modules'), join(repository, 'node_modules'));
  await run(repository, 'npm', ['pack', '--pack-destination', prefix]);
  await install(prefix, '--global', '--prefix', prefix, '--ignore-scripts', join(prefix, readdirSync(prefix)[0]));
  await expectStarterSuiteToRun(join(prefix, 'bin/passk'));
});

test('installed from a git URL, init and run work', { timeout: INSTALL_TIMEOUT_MS }, async () => {
  // These two would spend half a minute on compiling native code that is optional.
  const project = folderOf({ 'package.json': { allowScripts: { 'cpu-features': false, ssh2: false } } });
  await install(project, `git+file://${repository}`);
  await expectStarterSuiteToRun(join(project, 'node_modules/.bin/passk'));
});
