import { expect, test } from 'vitest';
import { applyEvents } from '../../core/runs/state.ts';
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
  const resume = (settings) => applyEvents(store, id, { type: 'resume', settings });
  await Promise.all([resume({ retries: 7 }), resume({ concurrency: 5 }), resume({ budget_usd: 2 })]);
  await Promise.all([applyEvents(store, id, { type: 'cancel' }), resume(), applyEvents(store, id)]);
  expect(await store.runs.getControl(id)).toMatchObject({
    state: 'cancelled',
    retries: 7,
    concurrency: 5,
    budget_usd: 2,
  });
});
