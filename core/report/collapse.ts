import { countEach } from '../util/groups.ts';
import { sumOf } from '../util/numbers.ts';
import type { Pair } from './pairing.ts';
import { type Passes, rateOf } from './permutation.ts';

/** The label on either side counts, so that relabelling a task is no way past the rule on easy tasks. */
export function isEasy({ before, after }: Pair): boolean {
  return before.difficulty === 'easy' || after.difficulty === 'easy';
}

/** Whether a task that used to pass has failed every trial, reruns included. */
function looksBroken({ all }: Pair): boolean {
  return all.before.passed > 0 && all.after.passed === 0;
}

/** So many failures in a row confirm, for the report's reader, that a task which is not easy broke. */
const CONFIRMING_FAILURES = 5;

/**
 * The trials that a task should have under `--decide`, where it has had `had`. One more trial clears most tasks that
 * look broken. An easy task that keeps failing is rerun until it passes or is RED.
 */
export function trialsToConfirm(pair: Pair, had: number): number {
  const { before } = pair.all;
  if (!looksBroken(pair)) return had;
  if (!isEasy(pair) && (before.passed < before.trials || before.trials < 2)) return had;
  if (had < CONFIRMING_FAILURES) return had < 2 ? 2 : CONFIRMING_FAILURES;
  return isEasy(pair) ? 2 * had : had;
}

const failuresIn = ({ passed, trials }: Passes): number => trials - passed;

/**
 * The chance that an unchanged agent fails some easy task as many times in a row as the most broken-looking one did.
 * A shuffle cannot test this, because only tasks that failed are rerun. So the easy tasks' failure rates are taken to
 * follow a beta distribution, fitted to the other easy tasks: a streak means much where they seldom fail.
 */
export function streakTest(easy: readonly Pair[]): { p: number; pair: Pair } | undefined {
  const totals = easy.map(({ before, after }) => ({
    passed: before.passed + after.passed,
    trials: before.trials + after.trials,
  }));
  const sums = { failures: sumOf(totals, failuresIn), trials: sumOf(totals, ({ trials }) => trials) };
  const squares = sumOf(totals, chanceOfTwoFailures);
  const baseRates = countEach(easy.map(({ all }) => rateOf(all.before)));

  const tests = easy.flatMap((pair, index) => {
    const own = totals[index];
    if (!own || !looksBroken(pair)) return [];
    const mean = (sums.failures - failuresIn(own) + 1) / (sums.trials - own.trials + 2);
    const variance = (squares - chanceOfTwoFailures(own)) / Math.max(1, easy.length - 1) - mean ** 2;
    // Few tasks cannot show that their rates are alike, so the spread is never taken for less than an exponential's.
    const weight = Math.max(0.1, Math.min(1 / mean, variance > 0 ? (mean * (1 - mean)) / variance - 1 : Infinity));
    const { before, after } = pair.all;
    let chance = 1;
    for (let failed = 0; failed < after.trials; failed++) {
      chance *= (mean * weight + failuresIn(before) + failed) / (weight + before.trials + failed);
    }
    // Any task whose baseline is no better could have given such a streak.
    const rivals = sumOf([...baseRates], ([rate, tasks]) => (rate <= rateOf(before) ? tasks : 0));
    return { p: Math.min(1, chance * rivals), pair };
  });
  return tests.sort((a, b) => a.p - b.p)[0];
}

/** An unbiased estimate of the square of a task's failure rate. */
function chanceOfTwoFailures(task: Passes): number {
  return (failuresIn(task) * (failuresIn(task) - 1)) / (task.trials * (task.trials - 1));
}
