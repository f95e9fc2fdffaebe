import { type ReactNode, useDeferredValue } from 'react';
import { CartesianGrid, Line, LineChart, Tooltip, XAxis, YAxis } from 'recharts';
import { percent, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import type { RunList, TrendRun } from '../../api.ts';
import { amendRoute, href } from '../route.ts';
import { Card } from '../ui/page.tsx';
import { AXIS, CHART, GRID, Legend, lineOf, Point, SHARE_AXIS, TOOLTIP } from '../ui/series.tsx';
import { byScope } from './scopes.ts';

const MAX_LINES = 6;
const TICK = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: 'numeric' });

const FIGURES = [
  { figure: 'reliability', title: 'Reliability', format: percent, axis: SHARE_AXIS },
  { figure: 'cost_per_success_usd', title: 'Cost per success', format: usd, axis: { ...AXIS, width: 68 } },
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
  // The charts are slow to draw, so the list does not wait for them.
  const isReady = useDeferredValue(true, false);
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
      {drawn && drawn.runs.length > 1 && <Charts points={isReady ? drawn.runs : []} />}
    </section>
  );
}

function Charts({ points }: { points: TrendRun[] }): ReactNode {
  const newestFirst = points.toReversed().flatMap(({ versions }) => versions.map(({ name }) => name));
  const all = [...new Set(newestFirst)];
  const names = all.slice(0, MAX_LINES);
  const cut = all.length > MAX_LINES && `The newest ${MAX_LINES} of ${all.length} versions`;
  const started = new Map(points.map(({ run_id, created_at }) => [run_id, TICK.format(new Date(created_at))]));
  return (
    <div className="columns">
      {FIGURES.map(({ figure, title, format, axis }) => (
        <Card key={figure} title={`${title} over time`} hint={cut}>
          <LineChart {...CHART} data={points} aria-label={`${title} of each run`}>
            <CartesianGrid {...GRID} />
            <XAxis
              {...AXIS}
              dataKey="run_id"
              minTickGap={32}
              padding={{ left: 24, right: 32 }}
              tickFormatter={(id) => started.get(id) ?? ''}
            />
            <YAxis {...axis} tickFormatter={(value) => format(value)} />
            <Tooltip {...TOOLTIP} formatter={(value) => format(Number(value))} />
            {names.map((name, series) => (
              <Line
                {...lineOf(series)}
                key={name}
                name={name}
                connectNulls
                activeDot={false}
                dot={({ cx, cy, index }: { cx?: number; cy?: number; index: number }) => (
                  <RunLink key={index} run={points[index]?.run_id} series={series} cx={cx} cy={cy} />
                )}
                dataKey={({ versions }: TrendRun) => versions.find((version) => version.name === name)?.[figure]}
              />
            ))}
          </LineChart>
          <Legend names={names} />
        </Card>
      ))}
    </div>
  );
}

function RunLink({ run, ...point }: { run: string | undefined; series: number; cx?: number; cy?: number }): ReactNode {
  if (typeof point.cy !== 'number') return null;
  // The list below leads to the same runs, so the Tab key passes over the points.
  return (
    <a href={href('run', { run })} aria-label={`Open ${run}`} tabIndex={-1}>
      <circle cx={point.cx} cy={point.cy} r={9} fill="transparent" />
      <Point {...point} />
    </a>
  );
}
