import { baselineOf, baselineText, parseBaseline } from '../../core/report/baseline.ts';
import { buildReport } from '../../core/report/build-report.ts';
import { firstRounds, nextRounds } from '../../core/report/decide.ts';
import { sideOf } from '../../core/report/side.ts';
import { tallyRun } from '../../core/report/tally.ts';
import { trialsOf } from '../../core/schemas/plan.ts';
import { trialsAskedBy } from '../../core/schemas/rounds.ts';
import { madeUpEntries, madeUpRun } from './results.ts';

function tallyOf({ outcomeOf, ...settings }) {
  const run = madeUpRun(settings);
  return tallyRun(run, [madeUpEntries(run, outcomeOf)]);
}

/** Plays the rounds of `--decide`, and makes up each trial only when a round asks for it. */
async function decidedTallyOf({ outcomeOf, ...settings }, baseline) {
  const run = madeUpRun(settings);
  const entries = [];
  const made = new Set();
  for (let rounds = firstRounds(run); ; ) {
    const asked = trialsAskedBy(rounds.rounds.at(-1));
    const fresh = trialsOf(run).filter(({ index, task, trial }) => trial < asked(task) && !made.has(index));
    for (const { index } of fresh) made.add(index);
    entries.push(madeUpEntries(run, outcomeOf, fresh));
    const tally = await tallyRun(run, entries, rounds);
    if (rounds.ended) return tally;
    rounds = nextRounds(tally, baseline ?? null);
  }
}

/** `decidedBy` is the baseline that `--decide` stops for, where the report holds the run to another. */
export async function reportOf({
  baseline,
  decidedBy = baseline,
  suiteTaskIds,
  state = 'finished',
  cause,
  decide = false,
  ...settings
}) {
  const tally = await (decide ? decidedTallyOf(settings, decidedBy) : tallyOf(settings));
  const control = { state, cause, reason: null, budget_usd: null };
  return buildReport({ tally, control, baseline, suiteTaskIds });
}

/** A baseline of one run, or of several pooled, written as its file would be and read again. */
export async function pinned(...runs) {
  const tallies = await Promise.all(runs.map(({ suiteTaskIds: _, ...settings }) => tallyOf(settings)));
  const [first, ...others] = tallies.map((tally, at) =>
    sideOf(tally, [...tally.versions.values()][0], runs[at].suiteTaskIds),
  );
  const text = baselineText(baselineOf(tallies[0].run, first, others));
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
