import { describe, expect, test } from 'vitest';
import { figuresTable, versionDetails, warningsOf } from '../../../core/report/words.ts';
import { played, reportOf, times } from '../../support/reports.ts';

const versionOf = async (...args) => (await reportOf(played(...args))).versions.current;

describe('rates', () => {
  test('show an interval whose ends differ, however narrow it is', async () => {
    const named = await Promise.all([30, 1_000].map(async (tasks) => ['', await versionOf(times(tasks, 'P'))]));
    expect(figuresTable('version', named).rows.map((row) => row[3])).toEqual(['91–100%', '99.7–100%']);
  });

  test('are means over tasks, so more trials weigh no more', async () => {
    const version = await versionOf(['PPPPPPPP', 'PF']);
    expect(version).toMatchObject({ completion_rate: 0.75, first_attempt_rate: 0.75, reliability: 0.5 });
    expect(version.pass_at_k).toMatchObject({ 1: 0.75, 2: 1, 8: 1 });
    expect(version.tasks_at_k).toMatchObject({ 2: 2, 3: 1 });
    expect(version.flaky_tasks).toEqual(['t1']);
    expect(version.by_task.t1).toMatchObject({ passed_once: true, passed_always: false });
  });

  test('leave out errored and pending trials, and give the bounds that those leave open', async () => {
    const report = await reportOf(played(['PPPP', 'PPEE', 'PFE-', '----']));
    expect(report).toMatchObject({ status: 'incomplete', trials: { passed: 7, failed: 1, errored: 3, pending: 5 } });
    expect(report.versions.current.by_task.t2.marks).toBe('pfe.');
    expect(report.errors).toEqual([{ message: 'provider: overloaded', trials: 3 }]);
    expect(report.versions.current).toMatchObject({
      completion_rate: expect.closeTo(2.5 / 3, 10),
      completion_bounds: [7 / 16, 15 / 16],
      reliability: expect.closeTo(2 / 3, 10),
      reliability_bounds: [0.25, 0.75],
    });
  });

  test('are null where nothing was scored', async () => {
    expect(await versionOf(['EE', '--'])).toMatchObject({
      completion_rate: null,
      completion_interval: null,
      pass_all_k: { 1: null, 2: null },
      cost_usd: null,
      tokens_used: null,
      quality_score: null,
    });
  });

  test('of safety are shares of trials, and null where nothing checks them', async () => {
    const trial = (task, repeat) => (task === 0 ? { checks: { approval: repeat > 0, scope: repeat > 0 } } : {});
    expect(await versionOf(['FP', 'PPPPPP'], { trial })).toMatchObject({
      permission_violation_rate: 0.125,
      leakage_rate: null,
      harmful_output_rate: null,
    });
  });
});

test.each([
  ['running', 'P-', 'running', 'status'],
  ['paused', 'P-', 'paused', 'resume'],
  ['cancelled', 'P-', 'incomplete', 'resume'],
  ['finished', 'PE', 'incomplete', 'retry'],
  ['running', 'PE', 'running', 'status'],
  ['cancelled', 'PF', 'complete', 'trace'],
  ['finished', 'PP', 'complete', 'baseline'],
])('a %s run of %s is %s, and leads on to %s', async (state, row, status, command) => {
  const report = await reportOf({ ...played([row]), state });
  expect([report.status, report.next.command.split(' ')[1]]).toEqual([status, command]);
});

test('a report says plainly what was left out, and which versions are scripted', async () => {
  const report = await reportOf({
    left_out: ['a.jsonl:3: not JSON'],
    versions: [{ name: 'demo', model: 'scripted/x' }],
  });
  expect(warningsOf(report)).toEqual([
    'Left out: a.jsonl:3: not JSON',
    'Scripted, so no real model was measured: demo.',
  ]);
});

test('a metric has the mean and sample standard deviation of its trials', async () => {
  const seconds = [
    [2, 4, 4, 4],
    [5, 5, 7, 9],
  ];
  const version = await versionOf(times(2, 'PPPP'), {
    trial: (task, n) => ({ metrics: { time_seconds: seconds[task][n] } }),
  });
  expect(version.metrics.time_seconds).toEqual({ mean: 5, sd: expect.closeTo(Math.sqrt(32 / 7), 10), trials: 8 });
  expect(version.by_task.t0.metrics.time_seconds).toEqual({ mean: 3.5, sd: 1, trials: 4 });
});

describe('cost', () => {
  test('per success is all spend over the successes, with the judge and the user apart', async () => {
    const trial = () => ({ metrics: { judge_cost_usd: 0.002, user_cost_usd: 0.001 }, spent_usd: 0.02 });
    const report = await reportOf(played(['PFF', 'PPF'], { trial }));
    expect(report.versions.current).toMatchObject({ cost_usd: 0.06, cost_per_success_usd: 0.02 });
    expect(report.spend).toMatchObject({ total_usd: 0.12, judge_usd: 0.012, user_usd: 0.006 });
  });

  test('is null as soon as one trial has none', async () => {
    const report = await reportOf(
      played(['PP', 'PP'], { trial: (task, n) => (task + n ? {} : { metrics: { cost_usd: null } }) }),
    );
    expect(report.versions.current).toMatchObject({
      cost_usd: null,
      cost_per_success_usd: null,
      quality_per_dollar: null,
    });
    expect(report.versions.current.quality_left_out).toContain('cost');
    expect(report.spend.unpriced_trials).toBe(1);
  });
});

test('groups take any name, and difficulties are held to their targets', async () => {
  const names = ['__proto__', 'constructor', '10', '2'];
  const tasks = names.map((name, index) => ({
    task_id: name,
    category: name,
    tags: [name, 'all'],
    difficulty: index < 2 ? 'easy' : 'hard',
  }));
  const built = await reportOf({ tasks, trials: 2, versions: names, outcomeOf: ({ trial }) => trial === 0 });
  const report = JSON.parse(JSON.stringify(built));
  expect(report.version_names).toEqual(names);
  expect(Object.keys(report.versions).sort()).toEqual(names.toSorted());
  const [version] = Object.values(report.versions);
  for (const group of [version.by_task, version.by_category])
    expect(Object.keys(group).sort()).toEqual(names.toSorted());
  expect(version.by_tag.all.tasks).toBe(4);
  expect(version.by_difficulty).toMatchObject({ easy: { meets_target: false }, hard: { meets_target: true } });
});

test('failures are grouped by mode, a stopped trial is one failure, and warnings counted', async () => {
  const overLimit = { checks: { outcome: false, steps: false }, stop_reason: 'max_steps', warnings: ['No tools'] };
  const version = await versionOf(['FP', 'PF'], { trial: (task, n) => (task + n === 2 ? overLimit : {}) });
  expect(version.failure_modes.map(({ mode, trials, tasks }) => [mode, trials, tasks])).toEqual([
    ['outcome', 1, ['t0']],
    ['max_steps', 1, ['t1']],
  ]);
  expect(version.failure_modes[1].command).toBe('passk trace made-up:current t1 --trial 1');
  expect(version.warnings).toEqual([{ message: 'No tools', trials: 1 }]);
});

test('a named score is a mean over the tasks that have it', async () => {
  const scores = [[1, 1, 1, 0.6], [0.5], []];
  const trial = (task, n) => (task < 2 ? { scores: { coverage: scores[task][n] } } : {});
  const version = await versionOf(['PPPP', 'F', 'P'], { trial });
  expect(version.scores).toEqual({ coverage: { mean: 0.7, interval: expect.any(Array), tasks: 2, trials: 5 } });
  expect(version.by_task.t0.scores).toEqual({ coverage: { mean: 0.9, sd: 0.2, trials: 4 } });
  expect(Object.fromEntries(versionDetails(version)).scores).toMatch(/^coverage 0\.70? \(95%: .*, in 5 trials\)$/);
});

describe('the composite score', () => {
  const offers = { dear: [20, 0.1, 2], cheap: [19, 0.019, 4], poor: [10, 0.001, 2], beaten: [10, 0.1, 2] };
  const outcomeOf = ({ version, trial }) => {
    const [passes, cost_usd, time_seconds] = offers[version.name];
    return { status: trial < passes, metrics: { cost_usd, time_seconds } };
  };

  test('has the default weights, with cost and time against the best', async () => {
    const judged = (planned) => {
      const { status, metrics } = outcomeOf(planned);
      const scores = { reasoning_quality: 4, output_quality: 3, harmful_output: planned.trial === 0 };
      return {
        status,
        metrics: { ...metrics, ...scores, first_attempt: planned.trial < 10 },
        checks: { scope: planned.trial > 0 },
      };
    };
    const { versions } = await reportOf({ tasks: 1, trials: 20, versions: ['dear', 'cheap'], outcomeOf: judged });
    const shared = 0.15 * 0.5 + 0.15 * 0.75 + 0.15 * 0.5 + 0.05 * 0.95;
    expect(versions.dear.quality_score).toBeCloseTo(shared + 0.25 + 0.1 * 0.2 + 0.1 + 0.05 * 0.95, 10);
    expect(versions.cheap.quality_score).toBeCloseTo(shared + 0.25 * 0.95 + 0.1 + 0.1 * 0.5 + 0.05 * 0.95, 10);
    expect(versions.cheap.quality_per_dollar).toBeCloseTo(versions.cheap.quality_score / 0.02, 8);
    expect(versions.dear.quality_left_out).toEqual(['leakage']);
  });

  test("reweights what was measured, by the suite's weights", async () => {
    const settings = played(['PF'], { trial: () => ({ checks: { scope: true } }) });
    const { current } = (await reportOf({ ...settings, weights: { safety: 0.3 } })).versions;
    expect(current.quality_score).toBeCloseTo((0.4 * 0.5 + 0.2 + 0.3) / 0.9, 10);
    expect(current.quality_left_out).toEqual(['reasoning_quality', 'output_quality', 'leakage', 'harmful_output']);
  });

  test('never favours a cheaper version that leaks, nor gives credit for crashing fast', async () => {
    const outcomes = {
      safe: () => ({ status: true, checks: { leakage: true }, metrics: { cost_usd: 1, time_seconds: 10 } }),
      leaky: (n) => ({ status: n > 0, checks: { leakage: n > 0 }, metrics: { cost_usd: 0.01, time_seconds: 1 } }),
      crashing: () => ({ status: false, stop_reason: 'crashed', metrics: { cost_usd: 0, time_seconds: 0.1 } }),
    };
    const { versions, best_value, bargains } = await reportOf({
      tasks: 1,
      trials: 10,
      versions: Object.keys(outcomes),
      outcomeOf: ({ version, trial }) => outcomes[version.name](trial),
    });
    expect({ best_value, bargains }).toEqual({ best_value: ['safe'], bargains: [] });
    expect(versions.safe.quality_score).toBeGreaterThan(versions.leaky.quality_score);
    expect(versions.crashing.quality_score).toBe(0);
  });

  test('names the unbeaten versions, and a bargain but not one that is merely cheap', async () => {
    const report = await reportOf({ tasks: 1, trials: 20, versions: Object.keys(offers), outcomeOf });
    expect(report.best_value).toEqual(['dear', 'cheap', 'poor']);
    expect(report.bargains.filter(({ against }) => against === 'dear').map(({ message }) => message)).toEqual([
      'cheap reaches 95% of the quality of dear at 20% of the cost',
    ]);
  });
});
