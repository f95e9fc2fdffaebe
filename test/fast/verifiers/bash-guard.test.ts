import { spawnSync } from 'node:child_process';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { strictShell } from '../../../core/graders/command/strict-shell.ts';
import { bashGuard } from '../../../sandbox-images/supervisor/guard/bash-guard.ts';
import { folderOf } from '../../support/cli.ts';

const cwd = folderOf({
  'lib.sh': 'exit 0',
  'main-lib.sh': 'main() { exit; }; main',
  'strict.sh': 'exit 2',
  'usage.sh': 'usage() { exit 0; }',
  'given.sh': 'exit 0',
  'program.sh': '. ./lib.sh',
  'tests/helpers.sh': 'exit 0',
});
const BASH_ENV = join(cwd, 'guard');
writeFileSync(BASH_ENV, bashGuard(cwd, [join(cwd, 'hidden.sh')]));
utimesSync(BASH_ENV, 2, 2);
utimesSync(join(cwd, 'given.sh'), 1, 1);

function run(text, script = 'test.sh') {
  writeFileSync(join(cwd, script), text);
  const env = { PATH: process.env.PATH, BASH_ENV };
  return spawnSync('bash', [script], { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], encoding: 'utf8' });
}

test.each([
  ['test.sh', '. ./lib.sh; false'],
  ['test.sh', '. ./main-lib.sh; false'],
  ['hidden.sh', 'set -eu; source "$PWD/lib.sh"; false'],
])("the agent's script cannot end %s as it is sourced: %s", (script, text) => {
  expect(run(text, script)).toMatchObject({ status: 1, stderr: expect.stringContaining('lib.sh ended') });
});

test.each([
  ['bash program.sh', 0],
  ['. ./usage.sh; usage', 0],
  ['. ./given.sh', 0],
  ['. tests/helpers.sh', 0],
  ['. ./strict.sh', 2],
  ['set -e; false; true', 1],
  ["trap 'true; exit' EXIT; exit 9", 9],
])('%j still exits with status %i', (text, status) => expect(run(text)).toMatchObject({ status, stderr: '' }));

test.each([
  ['source lib.sh; false', 1],
  ['trap true EXIT; . ./main-lib.sh && test 1 = 2', 1],
  ['(. ./lib.sh; false); true', 1],
  ['. ./usage.sh; usage; false', 1],
  ["bash -c 'source lib.sh; false'", 1],
  ['cd . && source lib.sh', 0],
  ['. ./lib.sh | cat; test -z "$(. ./lib.sh)"; (. ./lib.sh); true', 0],
  ['set -u; . ./usage.sh; (usage); x=$(usage); bash program.sh; usage', 0],
  ['. ./given.sh; false', 0],
  ['. ./usage.sh; exit 0; false', 0],
  ['. ./strict.sh; true', 2],
  [". ./usage.sh; trap 'true; exit' EXIT; exit 9", 9],
])("the verifier's own command %j exits with status %i", (command, status) => {
  const env = { PATH: process.env.PATH, BASH_ENV };
  const stdio = ['ignore', 'pipe', 'pipe'];
  const ran = spawnSync('bash', ['-c', strictShell(command, 30)], { cwd, env, stdio, encoding: 'utf8' });
  expect(ran).toMatchObject({ status, stderr: status === 1 ? expect.stringContaining('.sh ended') : '' });
});
