import type { ReactNode } from 'react';
import { CartesianGrid, Line, LineChart, Tooltip, XAxis, YAxis } from 'recharts';
import { percent, usd } from '../../../core/util/format.ts';
import type { ListedRun, RunSummary } from '../../api.ts';
import { Card } from '../ui/page.tsx';
import { AXIS, CHART, GRID, Legend, lineOf, SHARE_AXIS, TOOLTIP } from '../ui/series.tsx';

type Point = RunSummary & { run_id: string };

const MAX_LINES = 6;
const TICK = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: 'numeric' });

const FIGURES = [
  { figure: 'reliability', title: 'Reliability', format: percent, axis: SHARE_AXIS },
  { figure: 'cost_per_success_usd', title: 'Cost per success', format: usd, axis: { ...AXIS, width: 68 } },
] as const;

/** Only complete runs are drawn, since the figures of any other may yet move. */
export function Trends({ suite, runs }: { suite: string; runs: ListedRun[] }): ReactNode {
  const newestFirst = runs.flatMap(({ run_id, summary }) =>
    summary?.status === 'complete' ? { ...summary, run_id } : [],
  );
  if (newestFirst.length < 2) {
    return <p className="muted">Reliability and cost over time appear once {suite} has two complete runs.</p>;
  }
  const names = [...new Set(newestFirst.flatMap(({ versions }) => versions.map(({ name }) => name)))].slice(
    0,
    MAX_LINES,
  );
  const points = newestFirst.toReversed();
  const started = new Map(points.map(({ run_id, created_at }) => [run_id, TICK.format(new Date(created_at))]));
  return (
    <div className="columns">
      {FIGURES.map(({ figure, title, format, axis }) => (
        <Card key={figure} title={`${title} over time`} hint={`Complete runs of ${suite}`}>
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
                dataKey={({ versions }: Point) => versions.find((version) => version.name === name)?.[figure]}
              />
            ))}
          </LineChart>
          <Legend names={names} />
        </Card>
      ))}
    </div>
  );
}
