import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pack } from 'tar-stream';
import { expect, test } from 'vitest';
import { claimForDeleting, claimForWriting } from '../../core/store/claims.ts';
import { unusedContent } from '../../core/store/deletion.ts';
import { openImageStore } from '../../core/store/images.ts';
import { putPushed } from '../../core/store/pushed.ts';
import { unpackFiles } from '../../core/util/archive.ts';
import { DONE, gateAfter, harnessOf, until } from '../runs/support.ts';
import { createCli, folderOf } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';

const keysIn = async (store) => (await store.objects.list('')).map(({ key }) => key);

test('rm and prune refuse a live run, spare what a record or a regrade names, and in the end leave nothing', async () => {
  const gate = gateAfter(0);
  await using harness = await harnessOf(2, gate.script, { task: () => ({ files: 'fixtures/workspace' }) });
  const { cli, id, suite } = harness;
  folderOf({ 'fixtures/workspace/notes.txt': 'A blob' }, suite);
  const running = harness.start(harness.run());
  await until(() => harness.prompts().length === 2);
  // As a kill leaves it between writing a trace and committing its record. For now, a record may be on its way.
  const store = await openTestStore(cli);
  const orphan = await store.trials.putTrace(0, 'killed', { format: 1, run_id: id });
  const [refused, pruned] = await Promise.all([cli.run(['rm', id]), cli.json(['prune', '--keep', 0])]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(`passk cancel ${id}`) });
  expect(pruned).toMatchObject({ runs: [], objects: 0 });
  gate.open();
  expect((await running.ended).status).toBe(0);

  const { run_id: regrade } = await cli.json(['regrade', id, '--suite', suite]);
  const before = (await keysIn(store)).filter((key) => key !== orphan);
  expect(await cli.json(['prune'])).toMatchObject({ runs: [], objects: 1 });
  expect((await cli.json(['prune', '--keep', 0, '--older-than', '1d'])).runs).toEqual([]);
  expect((await cli.json(['prune', '--keep', 1, '--dry-run'])).runs).toEqual([id]);
  expect(await keysIn(store)).toEqual(before);

  // Of other runs, `rm` reads only regrades.
  await store.objects.put('runs/other/run.json', Buffer.from('Not read'));
  await cli.json(['rm', id]);
  await store.objects.remove(['runs/other/run.json']);
  await cli.json(['prune']);
  expect((await cli.json(['runs'])).map(({ run_id }) => run_id)).toEqual([regrade]);
  expect(JSON.stringify(await cli.json(['trace', regrade, 't0']))).toContain(DONE.text);
  expect((await keysIn(store)).filter((key) => key.startsWith('blobs/'))).toHaveLength(1);

  await cli.json(['prune', '--older-than', '0s']);
  expect(await keysIn(store)).toEqual(['passk.json']);
});

test('nothing is deleted while a run is being created, and no run is created meanwhile', async () => {
  const store = await openTestStore(createCli());
  const events = [];
  const writing = await claimForWriting(store);
  const deleting = claimForDeleting(store).finally(() => events.push('deleting'));
  await sleep(500);
  events.push('written');
  await writing[Symbol.asyncDispose]();
  const claim = await deleting;
  const writingAgain = claimForWriting(store).finally(() => events.push('writing'));
  await sleep(500);
  events.push('deleted');
  await claim[Symbol.asyncDispose]();
  await (await writingAgain)[Symbol.asyncDispose]();
  expect(events).toEqual(['written', 'deleting', 'deleted', 'writing']);
});

test('images share their layers in the store, come back whole, and stay while a pushed suite names them', async () => {
  const store = await openTestStore(createCli());
  const imageStore = openImageStore(store);
  const base = Buffer.concat([randomBytes(100), Buffer.alloc(17 * 2 ** 20)]);
  function archiveOf(top) {
    const archive = pack();
    archive.entry({ name: 'layers/', type: 'directory' });
    archive.entry({ name: 'layers/base', type: 'file' }, base);
    archive.entry({ name: 'layers/top' }, top);
    archive.entry({ name: 'same', type: 'symlink', linkname: 'layers/base' });
    archive.finalize();
    return archive;
  }
  const [kept, dropped] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
  await imageStore.putArchive(kept, archiveOf('kept'));
  await imageStore.putArchive(dropped, archiveOf('dropped'));
  expect(await store.objects.list('image-parts/')).toHaveLength(4);

  const pushed = { format: 1, name: 'one', pushed_at: '', suite: 'c'.repeat(64), tools: [], baseline: null };
  await putPushed(store, { ...pushed, images: {}, runtime_image: kept });
  const unused = (await unusedContent(store, [])).flat().map(({ key }) => key);
  expect(unused).toEqual([`images/${'b'.repeat(64)}.json`, expect.stringMatching(/^image-parts/)]);
  await store.objects.remove(unused);

  const entries = await unpackFiles({ archive: '' }, async () => buffer((await imageStore.find(kept)).archive()));
  expect(entries.map(({ type }) => type)).toEqual(['folder', 'file', 'file', 'link']);
  expect(entries[1].data.equals(base)).toBe(true);
  expect(entries[2].data.toString()).toBe('kept');
});
