import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { pidNamespace } from '../../core/machine/processes.js';
import { packagePath } from '../../core/package-path.ts';
import { folderOf } from '../support/cli.ts';

const SCRIPTED_NPM = `#!/bin/sh
echo started >> calls
sleep 0.5
cp package-lock.json node_modules/.package-lock.json
`;

test('set-ups that start at once install once, whatever a killed one left behind', async () => {
  const cwd = folderOf({
    'package-lock.json': { packages: { 'node_modules/library': { version: '1.0.0' } } },
    [`node_modules/.passk-install.lock/${spawnSync('true').pid}_0_${pidNamespace()}`]: '',
    'bin/npm': SCRIPTED_NPM,
  });
  chmodSync(join(cwd, 'bin/npm'), 0o755);
  const env = { PATH: `${join(cwd, 'bin')}:${process.env.PATH}` };
  const install = () => promisify(execFile)(process.execPath, [packagePath('deploy/install.js')], { cwd, env });
  await Promise.all([install(), install(), install()]);
  expect(readFileSync(join(cwd, 'calls'), 'utf8')).toBe('started\n');
});
