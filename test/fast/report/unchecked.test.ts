import { expect, test } from 'vitest';
import { breakdownText } from '../../../core/report/render/breakdown.ts';
import { reportJunit } from '../../../core/report/render/junit.ts';
import { reportMarkdown } from '../../../core/report/render/markdown.ts';
import { reportText } from '../../../core/report/render/terminal.ts';
import { played, reportOf } from '../../support/reports.ts';

const ingested = (...checks) =>
  reportOf({
    kind: 'ingest',
    ...played(
      checks.map(() => 'P'),
      {
        task: (index) => ({ difficulty: 'easy', category: `c${index}`, tags: ['all'] }),
        trial: (index) => ({ checks: checks[index] }),
      },
    ),
  });

test('every report says how many traces each check could not be made on', async () => {
  const report = await ingested(
    { steps: true, forbidden_tools: true, leakage: null },
    { steps: true, forbidden_tools: null, leakage: null },
  );
  expect(report.versions.current).toMatchObject({
    unchecked: { leakage: 2, forbidden_tools: 1 },
    passed_unchecked: 2,
    leakage_rate: null,
    by_task: { t0: { unchecked: ['leakage'] } },
  });
  for (const render of [reportText, reportMarkdown, reportJunit]) {
    expect(render(report)).toContain('leakage on 2 of 2 traces, forbidden_tools on 1 of 2 traces');
  }
  for (const render of [reportText, reportMarkdown]) {
    expect(render(report)).toContain('violations on the 1 of 2 traces that could be checked: 0% · leaks not checked');
    expect(render(report)).toContain('≤100%');
    expect(render(report)).not.toMatch(/(?<!≤)100%/);
  }
});

test('a group or a task has upper bounds only if one of its own traces passed unchecked', async () => {
  const report = await ingested({ steps: true, leakage: null }, { steps: true, leakage: true });
  expect(reportText(report)).toMatch(/difficulty +easy ≤100%/);
  expect(report.versions.current.by_difficulty.easy.meets_target).toBeNull();
  expect(breakdownText(report, 'difficulty')).toMatch(/easy +2\/2 +≤100% +– +≤100% +≤100%/);
  expect(breakdownText(report, 'tag')).toMatch(/all +2\/2 +≤100%/);
  expect(breakdownText(report, 'category')).toMatch(/c0 +1\/1 +≤100%.*\nc1 +1\/1 +100%[^≤]*$/);
  expect(breakdownText(report, 'task')).toMatch(/t0 +1\/1 +≤100% +– +– .*\nt1 +1\/1 +100% +yes +yes/);
});

test('a report of traces that took every check has no such reservation', async () => {
  const text = reportText(await ingested({ forbidden_tools: true }));
  expect(text).toContain('violations 0%');
  expect(text).not.toMatch(/≤|not checked/);
});
