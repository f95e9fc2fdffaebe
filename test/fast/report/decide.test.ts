import { describe, expect, test } from 'vitest';
import { reportMarkdown } from '../../../core/report/render/markdown.ts';
import { reportText } from '../../../core/report/render/terminal.ts';
import { notesOf } from '../../../core/report/words.ts';
import { simulate } from '../../bench/gate-simulation.ts';
import { pinned, played, reportOf, times } from '../../support/reports.ts';

const STEADY = times(60, 'PPPPP');
const easy = (rows) => played(rows, { task: () => ({ difficulty: 'easy' }) });
const decided = async (rows, settings = {}) =>
  reportOf({ ...easy(rows), ...settings, decide: true, baseline: await pinned(easy(STEADY)) });

describe('--decide', () => {
  test('stops after one round where nothing changed, and says what that saved and left open', async () => {
    const report = await decided(STEADY);
    expect(report).toMatchObject({
      status: 'complete',
      gate: { verdict: 'GREEN' },
      trials: { planned: 300, passed: 60, pending: 0, skipped: 240 },
      decision: { saved_trials: 240, saved_usd: 2.4 },
    });
    expect(Object.keys(report.versions.current.pass_all_k)).toEqual(['1']);
    expect(report.versions.current.by_task.t0.marks).toBe('p');
    expect(notesOf(report).join(' ')).toMatch(/saved 240 of 300 trials.*could not tell.*pass\^k beyond k = 1/);
  });

  test('reruns an easy task that looks broken until it is RED, and keeps the reruns out of the rate', async () => {
    const report = await decided(['FFFFF', ...STEADY.slice(1)]);
    expect(report.gate.findings[0]).toMatchObject({ rule: 'easy_task_failed', level: 'RED', tasks: ['t0'] });
    expect(report.versions.current.completion_rate).toBeCloseTo(59 / 60, 9);
    expect(report.trials.skipped).toBeGreaterThan(150);
  });

  test('clears a task that failed once', async () => {
    const report = await decided(['FPPPP', ...STEADY.slice(1)]);
    expect(report.gate.findings).toContainEqual(expect.objectContaining({ rule: 'easy_task_failed', level: 'NOTE' }));
    expect(report.versions.current.by_task.t0.trials.passed).toBeGreaterThan(0);
  });

  test('stops at once on a clear drop', async () => {
    const report = await decided([...times(20, 'FFFFF'), ...STEADY.slice(20)]);
    expect(report).toMatchObject({ gate: { verdict: 'RED' }, trials: { skipped: 240 } });
  });

  test.each([{ strict: true }, { min_reliability: 0.5 }])('runs every trial under %j', async (thresholds) => {
    expect((await decided(STEADY, { thresholds })).trials).toMatchObject({ passed: 300, skipped: 0 });
  });

  test('is never GREEN with an errored trial', async () => {
    expect((await decided(['EPPPP', ...STEADY.slice(1)])).gate.verdict).toBe('YELLOW');
  });

  test.each([
    ['one easy task that failed its only trial', { settingsOf: easy, size: 130, broken: 1, before: 'PPPPP' }],
    ['a drop that one round cannot settle', { settingsOf: played, size: 60, broken: 2, before: 'PPPFF' }],
  ])(
    'stopped for one baseline, it is not GREEN against another with %s',
    async (_, { settingsOf, size, broken, before }) => {
      const suiteWith = (row) => settingsOf([...times(broken, row), ...times(size, 'PPPPP')]);
      const [decidedBy, baseline] = await Promise.all([pinned(suiteWith('FFFFF')), pinned(suiteWith(before))]);
      const run = { ...suiteWith('FFFFF'), decide: true, decidedBy };
      expect((await reportOf({ ...run, baseline: decidedBy })).gate.verdict).toBe('GREEN');
      const { gate } = await reportOf({ ...run, baseline });
      expect(gate.findings.filter(({ level }) => level !== 'NOTE')).toContainEqual(
        expect.objectContaining({ rule: 'stopped_early', level: 'YELLOW' }),
      );
    },
  );

  test('says when only a deeper baseline would decide', async () => {
    const baseline = await pinned(played([...times(20, 'P'), ...times(4, 'F')]));
    const worse = await reportOf({ ...played(times(24, 'FPPPF').fill('PPFPP', 6)), baseline, decide: true });
    expect(worse.gate.comparisons[0]).toMatchObject({ verdict: 'YELLOW', needs_deeper_baseline: true });
  });
});

describe('--decide with --against', () => {
  const agent = { model: 'local/model', command: 'node dist/agent.js', files: [] };
  const against = (passes) =>
    reportOf({
      tasks: easy(STEADY).tasks,
      versions: ['mine@main', 'mine'].map((name) => ({ ...agent, name })),
      against: { ref: 'main', commit: 'c'.repeat(40), version: 'mine@main' },
      decide: true,
      outcomeOf: ({ version, task }) => passes(version.name, task.task_id),
    });

  test('stops after one round of both sides where nothing changed', async () => {
    expect(await against(() => true)).toMatchObject({
      gate: { verdict: 'GREEN', baseline: { version: 'mine@main' } },
      trials: { passed: 120, skipped: 480 },
    });
  });

  test.each([reportText, reportMarkdown])('shows the comparison once in %o', async (render) => {
    expect(render(await against(() => true)).match(/mine against /g)).toHaveLength(1);
  });

  test('is RED for one easy task that broke', async () => {
    const { gate } = await against((version, task) => version !== 'mine' || task !== 't0');
    expect(gate.findings[0]).toMatchObject({ rule: 'easy_task_failed', level: 'RED', tasks: ['t0'] });
  });

  test("is not GREEN where the ref's agent passes nothing", async () => {
    const { gate, next } = await against((version, task) => version === 'mine' && task === 't0');
    expect(gate).toMatchObject({ verdict: 'YELLOW', findings: [{ rule: 'baseline_failed', version: 'mine@main' }] });
    expect(next.command).toContain('mine@main');
  });
});

describe('the gate, simulated', () => {
  test.each([
    { trials: 3 },
    { trials: '2 to 6' },
    { trials: 3, suite: 'easy, 99%', steady: true },
    { trials: 3, versions: 3 },
  ])('seldom blocks an unchanged agent at 30 tasks with %j', async (design) => {
    const { unchanged } = await simulate({ tasks: 30, repeats: 60, candidates: ['unchanged'], ...design });
    expect(unchanged.RED).toBeLessThan(0.07);
  });

  test('catches a 10-point drop and a broken easy task at 200 tasks under --decide', async () => {
    const design = { tasks: 200, trials: 5, decide: true, repeats: 12, candidates: ['drop10', 'broken'] };
    const { drop10, broken } = await simulate(design);
    expect([drop10.RED, broken.RED]).toEqual([expect.closeTo(1), expect.closeTo(1)]);
  });
});
