import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { walk } from '../../../sandbox-images/supervisor/walk.ts';
import { folderOf } from '../../support/cli.ts';

// Other systems refuse such a name.
test.runIf(process.platform === 'linux')('a walk by bytes finds the files in a folder whose name is not UTF-8', () => {
  const root = `${folderOf({ 'é/ü/file': 'a' })}/é`;
  const folder = Buffer.concat([Buffer.from(`${root}/caf`), Buffer.of(0xe9)]);
  mkdirSync(folder);
  writeFileSync(Buffer.concat([folder, Buffer.from('/file')]), 'bb');
  const sizes = [...walk(root, 'latin1')].flatMap(({ stats }) => (stats.isFile() ? stats.size : []));
  expect(sizes.sort()).toEqual([1, 2]);
});
