import type { ReactNode } from 'react';
import { percent, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import type { RunList, TrendRun } from '../../api.ts';
import { amendRoute, href } from '../route.ts';
import { type Axis, axisUpTo, Chart, type Line, SHARES } from '../ui/chart.tsx';
import { Card } from '../ui/page.tsx';
import { Legend } from '../ui/series.tsx';
import { byScope } from './scopes.ts';

const MAX_LINES = 6;
const TICK: Intl.DateTimeFormatOptions = { month: 'short', day: 'numeric', hour: 'numeric', minute: 'numeric' };

const FIGURES = [
  { figure: 'reliability', title: 'Reliability', axisFor: (): Axis => ({ ticks: SHARES, format: percent }) },
  { figure: 'cost_per_success_usd', title: 'Cost per success', axisFor: (most: number): Axis => axisUpTo(most, usd) },
] as const;

interface Props {
  trend: NonNullable<RunList['trend']>;
  unread: number;
  /** The key of the scope that the URL names. */
  chosen: string | null;
}

/** Only complete runs are drawn, since the figures of any other may yet move. */
export function Trends({ trend: { suite, runs }, unread, chosen }: Props): ReactNode {
  const scopes = byScope(runs);
  const drawn = scopes.find(({ scope }) => scope.key === chosen) ?? scopes[0];
  const bounded = drawn?.runs.filter(({ versions }) => versions.some(({ upper_bound }) => upper_bound)).length ?? 0;
  const leftOff = runs.length - (drawn?.runs.length ?? 0);
  return (
    <section className="stack" aria-label="Trend">
      <div className="heading muted">
        <p>
          {drawn && drawn.runs.length > 1
            ? `${count(drawn.runs.length, 'complete run')} of ${suite}, on ${drawn.scope.words}.`
            : `A trend appears once ${suite} has two complete runs of the same tasks and k.`}
          {bounded > 0 &&
            ` In ${count(bounded, 'run')}, some checks could not be made, so reliability is an upper bound.`}
          {leftOff > 0 && ` Left off: ${count(leftOff, 'run')} of other tasks or another k, or regraded.`}
          {unread > 0 && ` Still reading ${count(unread, 'older run')}.`}
        </p>
        {scopes.length > 1 && (
          <select
            aria-label="Runs in the trend"
            value={drawn?.scope.key}
            onChange={({ target }) => amendRoute({ scope: target.value })}
          >
            {scopes.map(({ scope, runs: alike }) => (
              <option key={scope.key} value={scope.key}>
                {scope.words} ({count(alike.length, 'run')})
              </option>
            ))}
          </select>
        )}
      </div>
      {drawn && drawn.runs.length > 1 && <Charts runs={drawn.runs} />}
    </section>
  );
}

function Charts({ runs }: { runs: TrendRun[] }): ReactNode {
  const newestFirst = runs.toReversed().flatMap(({ versions }) => versions.map(({ name }) => name));
  const all = [...new Set(newestFirst)];
  const names = all.slice(0, MAX_LINES);
  const cut = all.length > MAX_LINES && `The newest ${MAX_LINES} of ${all.length} versions`;
  const startOf = (place: number): string => new Date(runs[place]?.created_at ?? 0).toLocaleString(undefined, TICK);
  return (
    <div className="columns">
      {FIGURES.map(({ figure, title, axisFor }) => {
        const lines = names.map((name, series): Line => ({ name, series, data: dataOf(runs, name, figure) }));
        const most = lines.flatMap(({ data }) => data).reduce((largest, { y }) => Math.max(largest, y), 0);
        return (
          <Card key={figure} title={`${title} over time`} hint={cut}>
            <Chart
              label={`${title} of each run`}
              x={{ ticks: [0, runs.length - 1], format: startOf }}
              y={axisFor(most)}
              lines={lines}
              titleAt={(place) => `${runs[place]?.run_id}, ${startOf(place)}`}
            />
            <Legend names={names} />
          </Card>
        );
      })}
    </div>
  );
}

function dataOf(runs: TrendRun[], version: string, figure: (typeof FIGURES)[number]['figure']): Line['data'] {
  return runs.flatMap(({ run_id: run, versions }, x) => {
    const y = versions.find(({ name }) => name === version)?.[figure] ?? null;
    return y === null ? [] : { x, y, link: { href: href('run', { run }), name: `Open ${run}` } };
  });
}
