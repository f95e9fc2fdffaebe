import { type ReactNode, useDeferredValue } from 'react';
import { CartesianGrid, Line, LineChart, Scatter, ScatterChart, Tooltip, XAxis, YAxis } from 'recharts';
import type { Report } from '../../../core/report/types.ts';
import { isUpperBound, versionsOf } from '../../../core/report/words.ts';
import { decimal, percent, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { AXIS, CHART, GRID, Legend, lineOf, Point, SHARE_AXIS, TOOLTIP } from '../ui/series.tsx';

const CURVES = [
  { figure: 'pass_at_k', name: 'pass@k', dashes: '4 4' },
  { figure: 'pass_all_k', name: 'pass^k', dashes: undefined },
] as const;
const MAX_DOTS = 30;
/** More would cover each other, and the legend names them all. */
const MAX_LABELS = 3;

const upperBoundHint = ({ versions }: Report): string | undefined =>
  Object.values(versions).some(isUpperBound) ? 'Upper bounds, since some checks could not be made' : undefined;

/** Charts are the slowest part of the page to draw, so the verdict does not wait for them. */
export function Charts({ report }: { report: Report }): ReactNode {
  const drawn = useDeferredValue<Report | null>(report, null);
  return (
    <div className="columns charts">
      {drawn && <PassCurves report={drawn} />}
      {drawn && <QualityAgainstCost report={drawn} />}
    </div>
  );
}

function PassCurves({ report }: { report: Report }): ReactNode {
  const versions = versionsOf(report);
  const ks = Object.keys(versions[0]?.[1].pass_at_k ?? {}).map((k) => ({ k }));
  const thinning = versions.some(([, { tasks_at_k }]) => new Set(Object.values(tasks_at_k)).size > 1);
  return (
    <Card
      title="Passing in k tries"
      hint={upperBoundHint(report) ?? (thinning && 'Each k covers the tasks with that many scored trials')}
    >
      <LineChart {...CHART} data={ks} aria-label="pass@k and pass^k against k">
        <CartesianGrid {...GRID} />
        <XAxis {...AXIS} dataKey="k" minTickGap={16} padding={{ left: 16 }} tickFormatter={(k) => `k = ${k}`} />
        <YAxis {...SHARE_AXIS} tickFormatter={(rate) => percent(rate)} />
        <Tooltip {...TOOLTIP} formatter={(rate) => percent(Number(rate))} labelFormatter={(k) => `k = ${k}`} />
        {versions.flatMap(([name, version], series) =>
          CURVES.map((curve) => (
            <Line
              {...lineOf(series)}
              {...(ks.length > MAX_DOTS && { dot: false })}
              key={`${name} ${curve.name}`}
              name={`${name} ${curve.name}`}
              strokeDasharray={curve.dashes}
              dataKey={({ k }: { k: string }) => version[curve.figure][k]}
            />
          )),
        )}
      </LineChart>
      <Legend names={report.version_names}>
        <span className="stroke dashed">pass@k: at least once</span>
        <span className="stroke">pass^k: every time</span>
      </Legend>
    </Card>
  );
}

function QualityAgainstCost({ report }: { report: Report }): ReactNode {
  const points = versionsOf(report).map(([name, version]) => ({
    name,
    cost: version.cost_per_success_usd,
    quality: version.quality_without_efficiency,
  }));
  const drawn = points.some(({ cost, quality }) => cost !== null && quality !== null);
  return (
    <Card
      title="Quality against cost"
      hint={upperBoundHint(report) ?? 'The score without cost and time, by cost per success'}
    >
      {drawn ? (
        <>
          <ScatterChart {...CHART} aria-label="Quality against cost per success">
            <CartesianGrid {...GRID} />
            <XAxis {...AXIS} type="number" dataKey="cost" name="Cost per success" tickFormatter={(cost) => usd(cost)} />
            <YAxis {...SHARE_AXIS} type="number" dataKey="quality" name="Quality" />
            <Tooltip
              {...TOOLTIP}
              cursor={false}
              formatter={(value, name) => (name === 'Quality' ? decimal(Number(value), 2) : usd(Number(value)))}
            />
            {points.map((point, series) => (
              <Scatter
                key={point.name}
                data={point.cost === null || point.quality === null ? [] : [point]}
                isAnimationActive={false}
                shape={({ cx = 0, cy = 0 }: { cx?: number; cy?: number }) => (
                  <>
                    <Point series={series} cx={cx} cy={cy} />
                    {points.length <= MAX_LABELS && (
                      <text className="point-label" x={cx} y={cy + 18}>
                        {point.name}
                      </text>
                    )}
                  </>
                )}
              />
            ))}
          </ScatterChart>
          <Legend names={report.version_names}>
            <span className="muted">Up and to the left is better</span>
          </Legend>
        </>
      ) : (
        <Notice title="No cost per success" text={whyNoCost(report)} />
      )}
    </Card>
  );
}

function whyNoCost({ trials, spend, kind }: Report): string {
  if (trials.passed === 0) return 'No trial has passed.';
  if (spend.unpriced_trials === 0) return 'The versions that passed have no score to set against their cost.';
  const unknown = `The cost of ${count(spend.unpriced_trials, 'trial')} is not known`;
  const source = kind === 'ingest' ? 'a trace' : 'the provider';
  return `${unknown}: ${source} gave no token counts, or the model has no price, built in or under \`prices\`.`;
}
