import { expect, test } from 'vitest';
import { reportJunit } from '../../../core/report/render/junit.ts';
import { reportMarkdown } from '../../../core/report/render/markdown.ts';
import { reportText } from '../../../core/report/render/terminal.ts';
import { played, reportOf } from '../../support/reports.ts';

const ingested = (...checks) =>
  reportOf({
    kind: 'ingest',
    ...played(
      checks.map(() => 'P'),
      { trial: (index) => ({ checks: checks[index] }) },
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

test('a report of traces that took every check has no such reservation', async () => {
  const text = reportText(await ingested({ forbidden_tools: true }));
  expect(text).toContain('violations 0%');
  expect(text).not.toMatch(/≤|not checked/);
});
