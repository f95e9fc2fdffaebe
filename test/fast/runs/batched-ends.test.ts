import { expect, test } from 'vitest';
import { withBatchedEnds } from '../../../workers/batched-ends.ts';

const PASSED = { status: 'passed', spent_usd: 0 };

test('a trial ends at once unless sandboxes are queueing, and a cancelled wait keeps its result', async () => {
  const engine = { queuedStarts: 0 };
  const runAttempt = withBatchedEnds(async () => PASSED, engine);
  const cancel = new AbortController();
  const endsBeforeAnyTimer = (ending) => Promise.race([ending, turnsOfMicrotasks()]);
  expect(await endsBeforeAnyTimer(runAttempt({ signal: cancel.signal }))).toBe(PASSED);

  engine.queuedStarts = 1;
  const held = runAttempt({ signal: cancel.signal });
  expect(await endsBeforeAnyTimer(held)).toBeUndefined();
  cancel.abort();
  expect(await endsBeforeAnyTimer(held)).toBe(PASSED);
});

async function turnsOfMicrotasks() {
  for (let turns = 0; turns < 100; turns++) await undefined;
}
