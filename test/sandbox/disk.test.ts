import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf } from '../support/cli.ts';
import { sh, useEngine } from './support.ts';

const rig = useEngine();

// The tests' temporary folder shares a disk with passk's private engine.
test.for([
  ['as much as it writes', '20M', 'head -c 20M /dev/zero > big'],
  ['more than it writes', '200M', 'head -c 20M /dev/zero > big'],
  ['more than it reserves', '200M', 'fallocate -l 20M big'],
])('a sandbox is held to its disk when a neighbour frees %s', async ([, freed, command]) => {
  const neighbour = folderOf();
  execFileSync('fallocate', ['-l', freed, join(neighbour, 'file')]);
  await using sandbox = await rig.start({ disk_mb: 16 });
  await sandbox.markWorkspace();
  await sh(sandbox, 'true');
  rmSync(neighbour, { recursive: true });
  await expect(sh(sandbox, command)).rejects.toThrow('disk is full');
});
