import { randomBytes } from 'node:crypto';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadSuite } from '../../../core/suite/load.ts';
import { packFiles, unpackFiles } from '../../../core/util/archive.ts';
import { hashBytes } from '../../../core/util/hash.ts';
import { folderOf } from '../../support/cli.ts';

test('a large folder is not held in memory, outlives its source, and has the hash that it would have if it were', async () => {
  const folder = folderOf({
    'tasks/a.json': { input: 'Go', files: 'repo', expect: { answer: { equals: 'done' } } },
    'repo/src/empty': '',
  });
  const data = randomBytes(9 * 2 ** 20);
  writeFileSync(`${folder}/repo/data`, data, { mode: 0o755 });
  symlinkSync('data', `${folder}/repo/link`);
  const { suite, blobs } = await loadSuite(folder).finally(() => rmSync(folder, { recursive: true }));

  const { files } = suite.tasks[0];
  expect(Buffer.isBuffer(blobs.get(files.archive))).toBe(false);
  const entries = await unpackFiles(files, async (hash) => blobs.get(hash));
  expect(entries.map(({ path, type }) => `${type} ${path}`)).toEqual([
    'file data',
    'link link',
    'folder src',
    'file src/empty',
  ]);
  expect(entries[0].data.equals(data) && entries[0].executable).toBe(true);
  expect(hashBytes(await packFiles(entries))).toBe(files.archive);
});

test("an archive's hash, which is part of a task's fingerprint, never changes", async () => {
  const entries = [
    { type: 'file', path: `a/${'é'.repeat(90)}`, data: Buffer.alloc(700, 1), executable: true },
    { type: 'folder', path: 'a' },
    { type: 'link', path: 'b', target: 'a' },
    { type: 'file', path: 'c', data: Buffer.alloc(0), executable: false },
  ];
  expect(hashBytes(await packFiles(entries))).toBe('a69f52fe5e27f100362267db6bbc9df67d02b4a14e998fa57b169ff30926876d');
});
