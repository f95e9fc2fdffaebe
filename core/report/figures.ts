import { meanOf, ratio, sumOf, tidy } from '../util/numbers.ts';
import { METRIC_NAMES, type MetricName } from './metrics.ts';
import { Moments } from './moments.ts';
import { namedScoresOf } from './named-scores.ts';
import { passAllK, passAtK, rateInterval } from './statistics.ts';
import {
  allTrialsOf,
  applies,
  costOf,
  countTrials,
  failureModesIn,
  scoredIn,
  scoresOf,
  type TaskTally,
} from './tally.ts';
import type { Figures, Range, Spread, TaskFigures } from './types.ts';

export function figuresOf(tasks: readonly TaskTally[]): Figures {
  const scored = tasks.filter((tally) => scoredIn(tally) > 0);
  const trials = countTrials(tasks);
  const metrics = metricsOf(scored);
  const cost = totalCost(scored);
  const rate = (tally: TaskTally): number => tally.passed / scoredIn(tally);
  const neverFailed = (tally: TaskTally): number => Number(tally.failed === 0);
  const bounds = (low: (tally: TaskTally) => number, high: (tally: TaskTally) => number): Range => [
    meanOf(tasks, low) ?? 0,
    meanOf(tasks, high) ?? 1,
  ];
  return {
    tasks: tasks.length,
    trials,
    completion_rate: meanOf(scored, rate),
    completion_interval: rateInterval(scored.map(rate)),
    completion_bounds: bounds(
      ({ passed, counted }) => passed / counted,
      ({ failed, counted }) => 1 - failed / counted,
    ),
    reliability: reliabilityOf(tasks),
    reliability_interval: rateInterval(scored.map(neverFailed)),
    reliability_bounds: bounds(({ passed, counted }) => Number(passed === counted), neverFailed),
    ...curvesOf(tasks),
    first_attempt_rate: metrics.first_attempt?.mean ?? null,
    cost_usd: cost,
    cost_per_success_usd: ratio(
      cost,
      sumOf(tasks, (tally) => tally.passed),
    ),
    metrics,
    scores: namedScoresOf(scored),
    passed_unchecked: sumOf(tasks, (tally) => tally.passedUnchecked ?? 0),
  };
}

/** pass^k at each task's planned k. Where fewer trials were scored, those decide, and the bounds show the rest. */
export function reliabilityOf(tasks: readonly TaskTally[]): number | null {
  const scored = tasks.filter((tally) => scoredIn(tally) > 0);
  return meanOf(scored, (tally) => Number(tally.failed === 0));
}

export function taskFiguresOf(tally: TaskTally): TaskFigures {
  const { task, moments } = tally;
  const { passed, trials: scored } = allTrialsOf(tally);
  const cost = totalCost([tally]);
  const metrics: TaskFigures['metrics'] = {};
  for (const name of METRIC_NAMES) {
    const spread = moments.spread(name);
    if (spread && applies(name, tally)) metrics[name] = spread;
  }
  return {
    difficulty: task.difficulty,
    category: task.category,
    tags: task.tags,
    trials: countTrials([tally]),
    marks: tally.marks.join(''),
    completion_rate: ratio(passed, scored),
    passed_once: scored === 0 ? null : passed > 0,
    passed_always: scored === 0 ? null : passed === scored,
    cost_usd: cost,
    cost_per_success_usd: ratio(cost, tally.passed),
    metrics,
    scores: scoresOf(tally),
    unchecked: tally.unchecked,
    passed_unchecked: tally.passedUnchecked,
    failure_modes: failureModesIn(tally),
    first_failure: tally.firstFailure,
    first_error: tally.firstError,
  };
}

function metricsOf(tasks: readonly TaskTally[]): Figures['metrics'] {
  const moments = Moments.combined(tasks.map((tally) => tally.moments));
  const spreadOf = (name: MetricName): Spread | null =>
    tasks.some((tally) => applies(name, tally)) ? moments.spread(name) : null;
  return Object.fromEntries(METRIC_NAMES.map((name) => [name, spreadOf(name)])) as Figures['metrics'];
}

function totalCost(tasks: readonly TaskTally[]): number | null {
  const costs = tasks.map(costOf).filter((cost) => cost !== null);
  return costs.length === 0 || costs.length < tasks.length ? null : tidy(sumOf(costs, (cost) => cost));
}

function curvesOf(tasks: readonly TaskTally[]): Pick<Figures, 'pass_at_k' | 'pass_all_k' | 'tasks_at_k'> {
  const curves: ReturnType<typeof curvesOf> = { pass_at_k: {}, pass_all_k: {}, tasks_at_k: {} };
  const largestK = tasks.reduce((largest, tally) => Math.max(largest, tally.counted), 0);
  let enough = tasks;
  for (let k = 1; k <= largestK; k++) {
    enough = enough.filter((tally) => scoredIn(tally) >= k);
    curves.pass_at_k[k] = meanOf(enough, (tally) => passAtK(tally.passed, scoredIn(tally), k));
    curves.pass_all_k[k] = meanOf(enough, (tally) => passAllK(tally.passed, scoredIn(tally), k));
    curves.tasks_at_k[k] = enough.length;
  }
  return curves;
}
