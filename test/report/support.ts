import { baselineOf, baselineText, parseBaseline } from '../../core/report/baseline.ts';
import { buildReport } from '../../core/report/build-report.ts';
import { sideOf } from '../../core/report/side.ts';
import { tallyRun } from '../../core/report/tally.ts';
import { madeUpEntries, madeUpRun } from '../support/results.ts';

function tallyOf({ outcomeOf, ...settings }) {
  const run = madeUpRun(settings);
  return tallyRun(run, [madeUpEntries(run, outcomeOf)]);
}

export async function reportOf({ baseline, suiteTaskIds, state = 'finished', ...settings }) {
  const control = { state, reason: null, budget_usd: null };
  return buildReport({ tally: await tallyOf(settings), control, baseline, suiteTaskIds });
}

/** A baseline, written as its file would be and read again. */
export async function pinned({ suiteTaskIds, ...settings }) {
  const { run, versions } = await tallyOf(settings);
  const [first] = versions.values();
  const text = baselineText(baselineOf(run, first.version, sideOf(run.run_id, first, suiteTaskIds)));
  return parseBaseline(Buffer.from(text), 'baseline.json');
}

/**
 * Settings for a run from one string for each task, with a letter for each trial: P passed, F failed, E errored,
 * and - pending. `task` adds to each task, and `trial` to each outcome.
 */
export function played(rows, { task = () => ({}), trial = () => ({}) } = {}) {
  const statuses = { P: 'passed', F: 'failed', E: 'errored', '-': 'pending' };
  return {
    tasks: rows.map((row, index) => ({ task_id: `t${index}`, trials: row.length, ...task(index) })),
    outcomeOf(planned) {
      const index = Number(planned.task.task_id.slice(1));
      return { status: statuses[rows[index][planned.trial]], ...trial(index, planned.trial) };
    },
  };
}

export const times = (count, row) => Array(count).fill(row);

/** Numbers from 0 up to 1, the same for the same seed (Lehmer's generator, with Park and Miller's constants). */
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}
