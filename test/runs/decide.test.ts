import { expect, test } from 'vitest';
import { baselineText } from '../../core/report/baseline.ts';
import { readOverview } from '../../core/runs/read-overview.ts';
import { readReport } from '../../core/runs/read-report.ts';
import { applyEvents } from '../../core/runs/state.ts';
import { pinned, reportOf } from '../support/reports.ts';
import { scriptedRun } from './scripted-worker.ts';
import { DONE, gateAfter, harnessOf, resultLines, until } from './support.ts';

const size = { tasks: 40, trials: 5, shard_size: 80 };
const baseline = await pinned(size);
const deciding = { ...size, decide: true, baseline: baselineText(baseline) };

/** Two tasks fail their first trial, which takes the run several rounds to clear. */
const outcomeOf = ({ task, trial }) => trial > 0 || !['task-3', 'task-30'].includes(task.task_id);
const calm = await reportOf({ ...size, decide: true, baseline, outcomeOf });
const essenceOf = ({ status, trials, decision, gate }) => ({ status, trials, decision, verdict: gate.verdict });

test('a run that is paused, terminated and resumed takes the rounds of a calm one, and skips the rest', async () => {
  expect(calm.decision.rounds.length).toBeGreaterThan(1);
  expect(calm.trials.skipped).toBeGreaterThan(0);
  const secondRound = gateAfter(size.tasks, outcomeOf);
  await using scripted = await scriptedRun(secondRound.script, deciding);
  const { store, run, started } = scripted;

  const first = await scripted.start();
  await until(() => started.length > size.tasks);
  expect(await readOverview(store, run.run_id)).toMatchObject({ status: 'running', trials: { pending: 160 } });
  await applyEvents(store, run.run_id, { type: 'pause' });
  await first.signal('pause');
  await first.terminate();
  secondRound.open();

  expect(await (await scripted.start()).result()).toMatchObject({ status: 'complete', trials: calm.trials });
  expect(essenceOf(await readReport(store, run))).toEqual(essenceOf(calm));
  expect(await readOverview(store, run.run_id)).toMatchObject({ status: 'complete', trials: calm.trials });
  expect(new Set(started).size).toBe(calm.trials.passed + calm.trials.failed);

  const ranSoFar = started.length;
  await (await scripted.start()).result();
  expect(started).toHaveLength(ranSoFar);
});

test('a retry decides again, since the trial that had errored can show that a task broke', async () => {
  let isDown = true;
  const script = ({ task }) => task.task_id !== 'task-3' || (isDown ? Promise.reject(new Error('Down')) : false);
  const withEasyTask = {
    ...size,
    tasks: Array.from({ length: 40 }, (_, n) => ({ task_id: `task-${n}`, difficulty: 'easy' })),
  };
  await using scripted = await scriptedRun(script, { ...deciding, ...withEasyTask });

  const failure = await (await scripted.start()).result().catch((error) => error.cause);
  expect(failure.details[0]).toMatchObject({ status: 'incomplete', trials: { failed: 0, pending: 0 } });
  expect(failure.details[0].trials.skipped).toBeGreaterThan(0);

  isDown = false;
  expect(await (await scripted.start('retryRun')).result()).toMatchObject({
    status: 'complete',
    verdict: 'RED',
    trials: { errored: 0, pending: 0 },
  });
});

test('after kill -9 and resume the verdict is that of a calm run, and so is a regrade of it', async () => {
  const versions = { old: { model: 'local/model' }, new: { model: 'local/worse' } };
  const reply = ({ model }) => (model === 'worse' ? { text: 'Wrong' } : DONE);
  await using harness = await harnessOf(3, gateAfter(7, reply).script, { config: { versions } });
  const { cli, id } = harness;
  const killed = harness.start(harness.run('--decide', '-k', 10, '-j', 2));
  await until(() => harness.prompts().length === 9);
  killed.child.kill('SIGKILL');
  await killed.ended;

  harness.script = reply;
  const resumed = JSON.parse((await cli.run(['resume', id, '--json'])).stdout);
  const outcomeOf = ({ version }) => version.name === 'old';
  const { trials, decision } = await reportOf({
    tasks: 3,
    trials: 10,
    versions: ['old', 'new'],
    decide: true,
    outcomeOf,
  });
  const expected = {
    status: 'complete',
    trials,
    decision: { rounds: decision.rounds },
    comparisons: [{ verdict: 'RED' }],
  };
  expect(resumed).toMatchObject(expected);
  expect(trials.skipped).toBeGreaterThan(0);
  expect(resultLines(harness.suite)).toHaveLength(trials.passed + trials.failed);

  const [status, regraded] = await Promise.all([
    cli.json(['status', id]),
    cli.run(['regrade', id, '--suite', harness.suite, '--json']),
  ]);
  expect(status).toMatchObject({ status: 'complete', trials });
  expect(JSON.parse(regraded.stdout)).toMatchObject(expected);
});
