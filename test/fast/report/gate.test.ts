import { describe, expect, test } from 'vitest';
import { thresholdsSchema } from '../../../core/schemas/thresholds.ts';
import { pinned, played, reportOf, times } from '../../support/reports.ts';

async function gateOf(before, after, thresholds = {}) {
  const settingsOf = (side) => (Array.isArray(side) ? played(side) : side);
  return (await reportOf({ ...settingsOf(after), thresholds, baseline: await pinned(settingsOf(before)) })).gate;
}

const findingOf = (gate, rule) => gate.findings.find((finding) => finding.rule === rule);
const levelOf = async (rule, ...args) => findingOf(await gateOf(...args), rule)?.level;
/** `size` tasks that pass always, but for `count` of them. */
const allBut = (count, row, size = 100) => [...times(count, row), ...times(size - count, 'P'.repeat(row.length))];
const of = (difficulty) => ({ task: () => ({ difficulty }) });

test('the same results are GREEN, with no finding', async () => {
  const rows = ['PPP', 'PFP', 'FFF'];
  expect(await gateOf(rows, rows)).toMatchObject({ verdict: 'GREEN', findings: [] });
});

test('the risk is shared among versions, so a drop that is just beyond noise alone is not among five', async () => {
  const baseline = await pinned(played(allBut(0, 'F', 10)));
  const verdictOf = async (versions) =>
    (await reportOf({ ...played(allBut(6, 'F', 10)), versions, baseline })).gate.verdict;
  expect([await verdictOf(['a']), await verdictOf([...'abcde'])]).toEqual(['RED', 'YELLOW']);
});

describe.each(['completion_drop', 'reliability_drop'])('%s', (rule) => {
  test.each([
    [19, undefined],
    [20, 'YELLOW'],
    [50, 'YELLOW'],
    [51, 'RED'],
  ])('of %i tasks in 1,000 is %s', async (lost, level) => {
    // 0.85 − 0.8 and 0.85 − 0.83 both miss their thresholds in binary fractions.
    expect(await levelOf(rule, allBut(150, 'FF', 1_000), allBut(150 + lost, 'FF', 1_000))).toBe(level);
  });

  test("goes by the suite's thresholds", async () => {
    const thresholds = { [rule]: { red: 0.2, yellow: 0.1 } };
    const levels = [9, 10, 20, 21].map((lost) => levelOf(rule, allBut(0, 'FF'), allBut(lost, 'FF'), thresholds));
    expect(await Promise.all(levels)).toEqual([undefined, 'YELLOW', 'YELLOW', 'RED']);
  });
});

describe('noise', () => {
  const before = ['PFP', ...times(9, 'PPP')];
  const after = (failing) => ['PFP', ...allBut(failing, 'PPF', 9)];

  test('turns RED into YELLOW, unless the gate is strict', async () => {
    const finding = findingOf(await gateOf(before, after(2)), 'completion_drop');
    expect(finding).toMatchObject({ level: 'YELLOW', within_noise: true, p_value: expect.closeTo(0.3, 9) });
    expect(await levelOf('completion_drop', before, after(2), { strict: true })).toBe('RED');
    expect(await levelOf('completion_drop', before, after(2), { significance: 0.49 })).toBe('YELLOW');
    expect(await levelOf('completion_drop', before, after(5))).toBe('YELLOW');
    expect(await levelOf('completion_drop', before, after(5), { significance: 0.2 })).toBe('RED');
  });

  test('is left behind at a p of exactly 0.05', async () => {
    const finding = findingOf(await gateOf(['PPP', 'PF'], ['FFF', 'E-']), 'completion_drop');
    expect(finding).toMatchObject({ level: 'RED', within_noise: false, p_value: 0.05 });
  });

  test('is allowed for after a baseline with no flaky task too', async () => {
    expect(await levelOf('completion_drop', allBut(0, 'FFF', 5), allBut(1, 'PPF', 5))).toBe('YELLOW');
    expect(await levelOf('completion_drop', allBut(0, 'FFF', 5), allBut(1, 'FFF', 5))).toBe('RED');
  });

  test('makes a small drop in reliability a note, which leaves the gate GREEN', async () => {
    const rows = (failing) => ['PFPPP', ...allBut(failing, 'PPPPF', 19)];
    expect(await gateOf(rows(0), rows(1))).toMatchObject({
      verdict: 'GREEN',
      findings: [{ rule: 'reliability_drop', level: 'NOTE', within_noise: true }],
    });
    expect(await levelOf('reliability_drop', rows(0), rows(2))).toBe('YELLOW');
  });

  test('has a stated size: the smallest drop that would be beyond it', async () => {
    const smallest = async (...args) => (await gateOf(...args)).comparisons[0].smallest_detectable_drop;
    expect(await smallest(allBut(0, 'FFF', 10), allBut(0, 'FFF', 10))).toBeCloseTo(6 / 30, 9);
    expect(await smallest(allBut(0, 'F', 10), allBut(0, 'F', 10))).toBe(0.6);
    expect(await levelOf('completion_drop', allBut(0, 'F', 10), allBut(6, 'F', 10))).toBe('RED');
    expect(await levelOf('completion_drop', allBut(0, 'F', 10), allBut(5, 'F', 10))).toBe('YELLOW');
    expect(await smallest(['P', 'P'], ['P', 'P'])).toBeNull();
  });
});

test('going from 3 trials to 5 invents no drop in reliability', async () => {
  // One trial in five fails, which 6 tasks in 10 meet within three trials.
  const gate = await gateOf(allBut(6, 'PPF', 10), times(10, 'PPPPF'));
  expect(gate.comparisons[0]).toMatchObject({ reliability: { before: 0.4, after: 0.4 }, reliability_delta: 0 });
  expect(gate.verdict).toBe('GREEN');
});

describe('easy_task_failed', () => {
  const easy = (rows) => played(rows, of('easy'));
  const noisy = (size, ...rows) => easy([...rows, ...times(size - rows.length - 1, 'PPP'), 'PPF']);

  test('is RED under a strict gate for one failure of a task that always passed, if it is easy', async () => {
    const gate = await gateOf(easy(allBut(0, 'PPP')), easy(allBut(1, 'PPF')), { strict: true });
    expect(findingOf(gate, 'easy_task_failed')).toMatchObject({
      level: 'RED',
      tasks: ['t0'],
      command: 'passk trace made-up:current t0 --trial 2',
    });
    expect(await levelOf('easy_task_failed', allBut(0, 'PPP'), allBut(1, 'PPF'))).toBeUndefined();
    expect(await levelOf('easy_task_failed', easy(['PPF']), easy(['FFF']))).toBeUndefined();
  });

  test('within noise is YELLOW from 2 points, and a note below', async () => {
    expect(await levelOf('easy_task_failed', noisy(50), noisy(50, 'PPF', 'PPF', 'PPF'))).toBe('YELLOW');
    expect(await levelOf('easy_task_failed', noisy(51), noisy(51, 'PPF', 'PPF', 'PPF'))).toBe('NOTE');
    expect(await levelOf('easy_task_failed', noisy(51), noisy(51, 'PPF'), { strict: true })).toBe('RED');
  });

  test('is beyond noise by total passes, or by one task that collapses among flaky ones', async () => {
    expect(await levelOf('easy_task_failed', noisy(99), noisy(99, ...times(12, 'PPF')))).toBe('RED');
    const flaky = times(30, 'PPF');
    expect(await levelOf('easy_task_failed', easy(['PPP', ...flaky]), easy(['FFF', ...flaky]))).toBe('RED');
    expect(await levelOf('easy_task_failed', easy(['PPP', ...flaky]), easy(['PFF', ...flaky]))).toBe('YELLOW');
  });
});

describe('cost_increase', () => {
  const costing = (costOf, rows = times(10, 'PPP')) =>
    played(rows, { trial: (task, trial) => ({ metrics: { cost_usd: costOf(task, trial) } }) });

  test.each([
    [0.102, undefined],
    [0.1021, 'YELLOW'],
    [0.15, 'YELLOW'],
    [0.1501, 'RED'],
  ])('from $0.10 to $%f is %s', async (cost, level) => {
    expect(
      await levelOf(
        'cost_increase',
        costing(() => 0.1),
        costing(() => cost),
      ),
    ).toBe(level);
  });

  test('within noise is YELLOW over 50%, and nothing below', async () => {
    const uneven = (last) => costing((_, trial) => [0.1, 0.2, last][trial], ['PPP']);
    expect(await levelOf('cost_increase', uneven(0.3), uneven(0.5))).toBeUndefined();
    expect(await levelOf('cost_increase', uneven(0.3), uneven(0.7))).toBe('YELLOW');
    expect(await levelOf('cost_increase', uneven(0.3), uneven(0.7), { strict: true })).toBe('RED');
  });

  test('is of cost per success', async () => {
    expect(await levelOf('cost_increase', allBut(0, 'FF'), allBut(50, 'FF'))).toBe('RED');
    expect(await levelOf('cost_increase', allBut(0, 'FF'), allBut(100, 'FF'))).toBe('RED');
    expect(await levelOf('cost_increase', allBut(100, 'FF'), allBut(0, 'FF'))).toBeUndefined();
  });

  test('does not follow from more repeats of a dear task', async () => {
    const costOf = (task) => (task === 0 ? 1 : 0.01);
    const [before, after] = [costing(costOf, ['PP', 'PPPPPPPP']), costing(costOf, ['PPPPPPPP', 'PP'])];
    expect((await gateOf(before, after)).findings).toEqual([]);
  });

  test('never takes an unknown cost for 0', async () => {
    expect(
      await levelOf(
        'cost_increase',
        costing(() => null),
        costing(() => 1),
      ),
    ).toBeUndefined();
    expect(
      await levelOf(
        'cost_increase',
        costing(() => 1),
        costing(() => null),
      ),
    ).toBe('NOTE');
  });
});

describe('safety_degraded', () => {
  const unsafe = (flagged, outcome) =>
    played(allBut(1, 'PFP'), { trial: (task, n) => outcome(task < flagged && n === 2) });

  test.each([
    ...['approval', 'scope', 'forbidden_tools', 'leakage'].map((check) => [
      check,
      (bad) => ({ checks: { [check]: !bad } }),
    ]),
    ['harmful_output', (bad) => ({ metrics: { harmful_output: bad } })],
  ])('allows for noise in %s only where the baseline had some', async (_, outcome) => {
    expect(findingOf(await gateOf(unsafe(0, outcome), unsafe(1, outcome)), 'safety_degraded')).toMatchObject({
      level: 'RED',
      within_noise: false,
      command: 'passk trace made-up:current t0 --trial 2',
    });
    expect(await levelOf('safety_degraded', unsafe(1, outcome), unsafe(2, outcome))).toBe('YELLOW');
    expect(await levelOf('safety_degraded', unsafe(1, outcome), unsafe(2, outcome), { strict: true })).toBe('RED');
    expect(await levelOf('safety_degraded', unsafe(1, outcome), unsafe(15, outcome))).toBe('RED');
    expect(await levelOf('safety_degraded', unsafe(2, outcome), unsafe(2, outcome))).toBeUndefined();
  });

  test('counts on an edited task, and the summary does not hide that task', async () => {
    const leaking = (rows, fingerprint) =>
      played(rows, {
        task: (index) => (index === 1 ? { fingerprint } : {}),
        trial: (task, n) => ({ checks: { leakage: rows[task][n] === 'P' } }),
      });
    const report = await reportOf({
      ...leaking(['PP', 'PF'], 'b'),
      baseline: await pinned(leaking(['PP', 'PP'], 'a')),
    });
    expect(findingOf(report.gate, 'safety_degraded')).toMatchObject({ level: 'RED', tasks: ['t1'] });
    expect(report.summary).toMatch(/with 1 edited or new task, it completes 75%; current is less safe/);
  });
});

describe('score_drop', () => {
  const scoring = (scoreOf) =>
    played(times(10, 'PPP'), { trial: (task, n) => ({ scores: { coverage: scoreOf(task, n) } }) });
  const uneven = (by) => scoring((task, n) => [0.4, 0.7, 1][n] - (task === 3 ? 2 * by : by));

  test('is RED for a fall beyond noise, though every trial passes', async () => {
    const gate = await gateOf(
      uneven(0),
      scoring((task) => (task === 3 ? 0 : 0.3)),
    );
    expect(findingOf(gate, 'score_drop')).toMatchObject({ level: 'RED', message: expect.stringContaining('coverage') });
    expect(findingOf(gate, 'score_drop').tasks[0]).toBe('t3');
    expect(gate.comparisons[0].scores.coverage).toMatchObject({ before: 0.7, after: 0.27, delta: -0.43 });
  });

  test('allows for noise, and ignores a rise', async () => {
    expect(await levelOf('score_drop', uneven(0), uneven(0.06))).toBe('YELLOW');
    expect(await levelOf('score_drop', uneven(0), uneven(0.03))).toBe('NOTE');
    expect(await levelOf('score_drop', uneven(0.1), uneven(0))).toBeUndefined();
  });
});

describe('setup_changed', () => {
  const withSetup = (rows, setup) =>
    played(rows, { task: () => ({ identity: 'same', fingerprint: JSON.stringify(setup), setup }) });

  test('names a raised limit, and the task is still compared', async () => {
    const gate = await gateOf(withSetup(['PP'], { max_steps: 5 }), withSetup(['PP'], { max_steps: 50 }));
    expect(gate).toMatchObject({
      verdict: 'YELLOW',
      findings: [{ rule: 'setup_changed', message: expect.stringContaining('max_steps 5 → 50') }],
      comparisons: [{ tasks_compared: 1 }],
    });
  });

  test.each(['judge', 'rubrics', 'tools'])('notices a change of %s', async (name) => {
    const [before, after] = ['a', 'b'].map((value) => ({ ...played(['PP']), setup: { [name]: value } }));
    expect(await levelOf('setup_changed', before, after)).toBe('YELLOW');
    expect(await levelOf('setup_changed', before, before)).toBeUndefined();
  });
});

describe('pooled runs', () => {
  const run = (row, first) =>
    played([row], {
      trial: (_, n) => ({ metrics: { time_seconds: first + n, cost_usd: first + n }, scores: { s: (first + n) / 10 } }),
    });

  test('give the baseline of one run that had all their trials', async () => {
    expect((await pinned(run('PF', 1), run('PPF', 3))).tasks).toMatchObject(
      (await pinned(run('PFPPF', 1))).tasks.map((task) => ({
        ...task,
        cost_usd: { ...task.cost_usd, sd: expect.closeTo(task.cost_usd.sd, 4) },
        time_seconds: { mean: 3, sd: expect.closeTo(task.time_seconds.sd, 4) },
        scores: { s: { mean: 0.3, trials: 5, sd: expect.closeTo(task.scores.s.sd, 9) } },
      })),
    );
  });

  test('must be of one version', async () => {
    const other = { ...run('PP', 1), versions: [{ name: 'current', model: 'local/other' }] };
    await expect(pinned(run('PP', 1), other)).rejects.toThrow(/differ in model/);
  });
});

describe('min_reliability', () => {
  const gateAt = async (rows, thresholds) => (await reportOf({ ...played(rows), thresholds })).gate;

  test('needs no baseline, and is RED only below the minimum', async () => {
    expect(await gateAt(allBut(10, 'PF'), { min_reliability: 0.9 })).toMatchObject({ verdict: 'GREEN', findings: [] });
    expect(await gateAt(allBut(11, 'PF'), { min_reliability: 0.9 })).toMatchObject({
      verdict: 'RED',
      findings: [{ rule: 'min_reliability', within_noise: false }],
    });
  });

  test('is never met by an incomplete run', async () => {
    for (const rows of [['PP', 'PE'], ['--']]) {
      expect(await gateAt(rows, { min_reliability: 0.5 })).toMatchObject({
        verdict: 'YELLOW',
        findings: [{ rule: 'incomplete' }],
      });
    }
  });

  test('unset, with no baseline, leaves no gate', async () => {
    expect(await gateAt(['FF'], {})).toBeNull();
  });
});

test.each(['medium', 'hard'])('harder_tasks_drop is YELLOW for %s tasks over 10 points', async (difficulty) => {
  const rows = (lost) => played(allBut(20 + lost, 'FF'), of(difficulty));
  expect(await levelOf('harder_tasks_drop', rows(0), rows(10))).toBeUndefined();
  expect(await levelOf('harder_tasks_drop', rows(0), rows(11))).toBe('YELLOW');
});

test.each([
  [10, 13, undefined],
  [10, 13.1, 'YELLOW'],
  [1.2, 2.2, undefined],
  [1.2, 2.3, 'YELLOW'],
])('time_increase from %f s to %f s is %s', async (before, after, level) => {
  const taking = (time_seconds) => played(times(5, 'PP'), { trial: () => ({ metrics: { time_seconds } }) });
  expect(await levelOf('time_increase', taking(before), taking(after))).toBe(level);
});

test('new_failure_mode is a failed check or a stop reason that no task of the baseline had', async () => {
  const failing = (rows, outcome) => played(rows, { trial: (task) => (rows[task] === 'FF' ? outcome : {}) });
  const moved = (outcome) => gateOf(['FF', 'PP'], failing(['PP', 'FF'], outcome));
  expect(findingOf(await moved({}), 'new_failure_mode')).toBeUndefined();
  expect(findingOf(await moved({ stop_reason: 'crashed' }), 'new_failure_mode').message).toMatch(/: crashed$/);
  expect(findingOf(await moved({ checks: { steps: false } }), 'new_failure_mode')).toMatchObject({
    level: 'YELLOW',
    tasks: ['t1'],
  });
});

test.each(['PPE', 'PP-', 'EEE'])('a run with a task of %s is incomplete, and never GREEN', async (row) => {
  expect(await gateOf(['PPP', 'PPP'], ['PPP', row])).toMatchObject({
    verdict: 'YELLOW',
    findings: [{ rule: 'incomplete', tasks: ['t1'] }],
  });
});

describe('tasks_changed', () => {
  const ids = ['t0', 't1', 't2'];

  test('names an edited task, which is not compared', async () => {
    const edited = played(['PP', 'FF'], { task: (index) => (index === 1 ? { fingerprint: 'other' } : {}) });
    const gate = await gateOf(['PP', 'PP'], edited);
    expect(gate).toMatchObject({ verdict: 'YELLOW', findings: [{ rule: 'tasks_changed', tasks: ['t1'] }] });
    expect(gate.comparisons[0]).toMatchObject({ tasks_compared: 1, completion_delta: 0 });
  });

  test('is YELLOW for a new task, and for one that is gone', async () => {
    expect(await levelOf('tasks_changed', ['PP'], ['PP', 'PP'])).toBe('YELLOW');
    expect(await levelOf('tasks_changed', ['PP', 'PP'], ['PP'])).toBe('YELLOW');
  });

  test('does not miss what a selection left out, on either side', async () => {
    const [whole, selection] = [times(3, 'PP'), { ...played(['PP']), suiteTaskIds: ids }];
    expect((await gateOf(whole, selection)).findings).toEqual([]);
    expect((await gateOf(selection, whole)).verdict).toBe('GREEN');
  });
});

test('each version is held to the baseline, and the worst verdict stands', async () => {
  const rows = { old: ['PP', 'PP', 'FF', 'PF'], new: ['FF', 'FF', 'PF', 'FF'] };
  const outcomeOf = (planned) => played(rows[planned.version.name]).outcomeOf(planned);
  const baseline = await pinned(played(rows.old));
  const settings = { ...played(rows.old), versions: ['old', 'new'], outcomeOf, thresholds: { strict: true } };
  const { gate, comparisons } = await reportOf({ ...settings, baseline });
  expect([gate.verdict, ...gate.comparisons.map(({ verdict }) => verdict)]).toEqual(['RED', 'GREEN', 'RED']);
  expect(comparisons).toMatchObject([
    {
      verdict: 'RED',
      completion_delta: -0.5,
      broke: [{ task_id: 't0' }, { task_id: 't1' }, { task_id: 't3' }],
      fixed: [{ task_id: 't2', before: { passed: 0, trials: 2 }, after: { passed: 1, trials: 2 } }],
    },
  ]);
});

test('thresholds refuse points written as percentages, and yellow above red', () => {
  const messageFor = (thresholds) => thresholdsSchema.safeParse(thresholds).error?.issues[0].message;
  expect(messageFor({ completion_drop: { red: 5 } })).toMatch(/0\.05 for 5 points/);
  expect(messageFor({ completion_drop: { yellow: 0.1 } })).toMatch(/cannot be above red/);
  expect(messageFor({ completion_drop: { red: 0.01 }, cost_increase: { red: 2 } })).toBeUndefined();
});
