import { expect, test } from 'vitest';
import { keys } from '../../core/store/keys.ts';
import { openTestStore } from '../support/store.ts';
import { DONE, harnessOf } from './support.ts';

test('a run that release 0.1.0 paused resumes, though its supervisor speaks an older protocol', async () => {
  await using harness = await harnessOf(2, () => DONE);
  const { cli, id } = harness;
  await cli.json(harness.run('-j', 1, '--budget', 0.01), { status: 3 });

  const store = await openTestStore(cli);
  const run = await store.runs.find(id);
  const supervisor = await store.suites.putBlob(Buffer.from('[["main.cjs", "process.exit(1)"]]'));
  await store.documents.put(keys.run(id), { ...run, runtime: { image: run.runtime.image, supervisor } });
  const { cause: _, ...control } = await store.runs.getControl(id);
  await store.documents.put(keys.control(id), { ...control, state: 'paused', reason: null, budget_usd: null });

  expect((await cli.json(['resume', id, '--retries', 0])).trials).toMatchObject({ passed: 2, pending: 0 });
  expect(harness.prompts()).toHaveLength(2);
});
