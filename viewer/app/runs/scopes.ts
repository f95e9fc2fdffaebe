import type { Scope, TrendRun } from '../../api.ts';

export interface Series {
  scope: Scope;
  runs: TrendRun[];
}

/**
 * A suite's runs by what they covered, with the usual kind of run first: the whole suite before a selection, and then
 * the commonest. A regrade is in none, since it holds the trials of an earlier day.
 */
export function byScope(runs: readonly TrendRun[]): Series[] {
  const found = new Map<string, Series>();
  for (const run of runs.filter(({ kind }) => kind !== 'regrade')) {
    const series = found.get(run.scope.key) ?? { scope: run.scope, runs: [] };
    series.runs.push(run);
    found.set(run.scope.key, series);
  }
  return [...found.values()].sort(
    (a, b) =>
      Number(b.scope.whole_suite) - Number(a.scope.whole_suite) ||
      b.runs.length - a.runs.length ||
      b.scope.k - a.scope.k,
  );
}
