import { expect, test } from 'vitest';
import { createBookkeeping } from '../../activities/bookkeeping.ts';
import { newControl } from '../../core/schemas/run.ts';
import { keys } from '../../core/store/keys.ts';
import { createCli, uniqueName } from '../support/cli.ts';
import { openTestStore } from '../support/store.ts';

const store = await openTestStore(createCli());

async function runWith(control) {
  const id = uniqueName('run');
  await store.documents.put(keys.control(id), newControl(control));
  return id;
}

test('of changes to a run that come at once, none is lost', async () => {
  const id = await runWith({ retries: 0 });
  const addRetry = () => store.runs.updateControl(id, ({ retries }) => ({ retries: retries + 1 }));
  await Promise.all([store.runs.updateControl(id, { state: 'cancelled' }), ...Array.from({ length: 5 }, addRetry)]);
  // A write whose answer is lost is applied again, which only a change that counts can show.
  const { state, retries } = await store.runs.getControl(id);
  expect(state).toBe('cancelled');
  expect(retries).toBeGreaterThanOrEqual(5);
});

test.each(['running', 'paused'])('a workflow that records that it is %s does not undo a cancel', async (state) => {
  const run_id = await runWith({ state: 'cancelled' });
  await createBookkeeping(store).recordState({ run_id }, { state, reason: null });
  expect((await store.runs.getControl(run_id)).state).toBe('cancelled');
});
