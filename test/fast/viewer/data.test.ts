import { afterEach, expect, test, vi } from 'vitest';
import { treeOf } from '../../../viewer/app/trial/file-tree.ts';
import { fileChanges } from '../../../viewer/data/file-changes.ts';
import { watchStore } from '../../../viewer/data/store-watch.ts';

afterEach(() => vi.useRealTimers());

const storeThat = (get) => ({ objects: { get } });

test('a silent store is reported within seconds, and a slow answer from a sound one is waited for', async () => {
  vi.useFakeTimers();
  const never = new Promise(() => {});
  const failed = expect(watchStore(storeThat(() => never))(never)).rejects.toThrow('The store does not answer');
  await vi.advanceTimersByTimeAsync(5_000);
  await failed;

  const slow = watchStore(storeThat(async () => Buffer.from('{}')))(new Promise((done) => setTimeout(done, 60_000, 7)));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await slow).toBe(7);
});

test('changes that a diff cannot show get a remark', async () => {
  const task = { files: { text: { 'a.txt': 'one\ntwo\n', 'run.sh': 'echo\n' } }, sandbox: {} };
  const changed = (path, text, executable) => ({
    path,
    change: 'modified',
    bytes: text.length,
    executable,
    base64: btoa(text),
  });
  const files = await fileChanges(task, [changed('a.txt', 'one\r\ntwo\r\n', false), changed('run.sh', 'echo\n', true)]);
  expect(files.map(({ remarks }) => remarks)).toEqual([
    ['Line ends changed from LF to CRLF.'],
    ['It was made executable.', 'Its content is as it was.'],
  ]);
});

test('a tree joins bare folders, and puts dependencies last', () => {
  const paths = ['node_modules/a/x.js', 'src/app/main.ts', 'top.txt'];
  expect(treeOf(paths.map((path) => ({ path })))).toMatchObject({
    files: [{ path: 'top.txt' }],
    folders: [
      { name: 'src/app', generated: false },
      { name: 'node_modules', generated: true, size: 1 },
    ],
  });
});
