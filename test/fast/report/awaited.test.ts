import { expect, test } from 'vitest';
import { reportMarkdown } from '../../../core/report/render/markdown.ts';
import { reportText } from '../../../core/report/render/terminal.ts';
import { pinned, played, reportOf, times } from '../../support/reports.ts';

const baseline = await pinned(played(times(4, 'PP')));

test.each([reportText, reportMarkdown])(
  '%o gives a verdict only once the run is no longer going on',
  async (render) => {
    const textIn = async (state) => render(await reportOf({ baseline, state, ...played(times(4, 'P-')) }));
    for (const state of ['running', 'paused']) {
      const text = await textIn(state);
      expect(text).toMatch(/No verdict yet.*\n+So far: current and the baseline are level/i);
      expect(text).toContain(state);
      expect(text).not.toMatch(/YELLOW|GREEN|RED/);
    }
    expect(await textIn('cancelled')).toMatch(/YELLOW.*So far: .*No score for 4 of 8 trials/s);
  },
);

test('a deeper baseline is advised only once the run has all of its own trials', async () => {
  const adviceAfter = async (...rest) => {
    const report = await reportOf({ baseline, ...played(['PF', 'PF', ...rest]) });
    return [report.gate.comparisons[0].needs_deeper_baseline, reportText(report).includes('a deeper baseline')];
  };
  expect(await adviceAfter('PP', 'PP')).toEqual([true, true]);
  expect(await adviceAfter('--', '--')).toEqual([true, false]);
});
