import { expect, test } from 'vitest';
import { exitStatusOf } from '../../../cli/exit-status.ts';
import { baselineText } from '../../../core/report/baseline.ts';
import { checkBaseline } from '../../../core/runs/check-baseline.ts';
import { pinned, played, reportOf } from '../../support/reports.ts';

test.each([
  // The verdict, whether the run is complete, and its exit status by default and under --fail-on yellow.
  [undefined, true, 0, 0],
  [undefined, false, 3, 3],
  ['GREEN', true, 0, 0],
  ['YELLOW', true, 0, 1],
  ['YELLOW', false, 3, 1],
  ['RED', false, 1, 1],
])('%s, complete %s, exits %i, and %i with --fail-on yellow', (verdict, complete, ...statuses) => {
  expect([exitStatusOf(verdict, complete), exitStatusOf(verdict, complete, 'yellow')]).toEqual(statuses);
});

test.each([{ model: 'openai/real' }, { command: 'agent', model_map: { big: 'openai/real' } }])(
  'a scripted model is not held to the baseline of %j',
  async (settings) => {
    const baseline = await pinned({ versions: [{ name: 'mine', ...settings }] });
    const check = (version) => () => checkBaseline(Buffer.from(baselineText(baseline)), baseline.tasks, [version]);
    expect(check({ model: 'scripted/solution' })).toThrow('holds openai/real');
    expect(check(settings)).not.toThrow();
    expect(check({ model: 'scripted/nothing', model_map: { big: 'openai/other' } })).not.toThrow();
  },
);

test.each([
  ['budget', 'passk resume made-up --budget USD'],
  ['outage', 'passk resume made-up'],
])('a run that stopped with the cause %s suggests %s', async (cause, command) => {
  expect((await reportOf({ ...played(['P-']), state: 'stopped', cause })).next.command).toBe(command);
});
