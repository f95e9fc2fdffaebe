import { expect, test } from 'vitest';
import { DONE, gateAfter, harnessOf, until } from '../runs/support.ts';
import { openTestStore } from '../support/store.ts';

test('a trial whose worker is killed pays again only for the call that was under way', async () => {
  const command = 'echo step >> steps; wc -l < steps';
  const reply = ({ turn }) => (turn < 3 ? { calls: [{ name: 'Bash', arguments: { command } }] } : DONE);
  await using harness = await harnessOf(1, gateAfter(3, reply).script);
  const killed = harness.start(harness.run());
  await until(() => harness.prompts().length === 4);
  const store = await openTestStore(harness.cli);
  const run = await store.runs.resolve(harness.id);
  await until(async () => (await store.trials.getJournal(run, 0))?.calls.length === 3);
  killed.child.kill('SIGKILL');
  await killed.ended;

  harness.script = reply;
  const report = await harness.cli.json(['resume', harness.id]);
  expect(harness.provider.requests.slice(4)).toMatchObject([{ turn: 3, results: ['1\n', '2\n', '3\n'] }]);
  expect(report).toMatchObject({ trials: { passed: 1 }, versions: { only: { cost_usd: 0.04 } } });
});
