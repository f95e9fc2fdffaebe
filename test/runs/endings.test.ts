import { expect, test } from 'vitest';
import { readReport, runSuite } from '../../api/index.ts';
import { baselineText } from '../../core/report/baseline.ts';
import { readOverview } from '../../core/runs/read-overview.ts';
import { createCli } from '../support/cli.ts';
import { pinned } from '../support/reports.ts';
import { seedRun } from '../support/seed-run.ts';
import { openTestStore } from '../support/store.ts';
import { scriptedRun } from './scripted-worker.ts';
import { gateAfter, harnessOf, until } from './support.ts';

test("an abort cancels a run of the API, rejects with the signal's reason, and keeps the results so far", async () => {
  await using harness = await harnessOf(3, gateAfter(1).script);
  const { env } = harness.cli;
  const controller = new AbortController();
  const running = runSuite(harness.suite, { env, run_id: harness.id, concurrency: 1, signal: controller.signal });
  await until(async () => harness.prompts().length > 1 && (await readReport(harness.id, { env })).trials.passed === 1);
  const reason = new Error('Enough');
  controller.abort(reason);
  await expect(running).rejects.toBe(reason);
  expect(await readReport(harness.id, { env })).toMatchObject({
    status: 'incomplete',
    stopped: { state: 'cancelled' },
    trials: { passed: 1, failed: 0, errored: 0, pending: 2 },
  });
});

test('a run reads as running while its errored trials run again', async () => {
  const gate = gateAfter(0, () => true);
  const errored = { tasks: 2, outcomeOf: ({ index }) => index === 0 || 'errored', control: { state: 'finished' } };
  await using scripted = await scriptedRun(gate.script, errored);
  const statusNow = async () => (await readOverview(scripted.store, scripted.run.run_id)).status;
  const before = await statusNow();
  const retry = await scripted.start('retryRun');
  await until(() => scripted.started.length === 1);
  const during = await statusNow();
  gate.open();
  await retry.result();
  expect([before, during, await statusNow()]).toEqual(['incomplete', 'running', 'complete']);
});

test('--fail-on yellow exits 1 where a YELLOW gate exits 0', async () => {
  const cli = createCli();
  const baseline = baselineText(await pinned({ tasks: 2 }));
  const { run_id } = await seedRun(await openTestStore(cli), { tasks: 3, traced: 0, baseline });
  const reports = await Promise.all([
    cli.json(['report', run_id]),
    cli.json(['report', run_id, '--fail-on', 'yellow'], { status: 1 }),
  ]);
  expect(reports.map(({ gate }) => gate.verdict)).toEqual(['YELLOW', 'YELLOW']);
});
