import type { ReactNode } from 'react';
import type { Report } from '../../../core/report/types.ts';
import { isUpperBound, versionsOf } from '../../../core/report/words.ts';
import { decimal, percent, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import { axisUpTo, Chart, countingAxis, SHARES } from '../ui/chart.tsx';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { Legend } from '../ui/series.tsx';

const CURVES = [
  { figure: 'pass_at_k', name: 'pass@k', dashed: true },
  { figure: 'pass_all_k', name: 'pass^k', dashed: false },
] as const;
const MAX_POINTS = 30;
const MAX_TICKS = 6;
/** More would cover each other, and the legend names them all. */
const MAX_LABELS = 3;

const upperBoundHint = ({ versions }: Report): string | undefined =>
  Object.values(versions).some(isUpperBound) ? 'Upper bounds, since some checks could not be made' : undefined;

export function Charts({ report }: { report: Report }): ReactNode {
  return (
    <div className="columns">
      <PassCurves report={report} />
      <QualityAgainstCost report={report} />
    </div>
  );
}

function PassCurves({ report }: { report: Report }): ReactNode {
  const versions = versionsOf(report);
  const largestK = Math.max(1, ...versions.map(([, { pass_at_k }]) => Object.keys(pass_at_k).length));
  const thinning = versions.some(([, { tasks_at_k }]) => new Set(Object.values(tasks_at_k)).size > 1);
  return (
    <Card
      title="Passing in k tries"
      hint={upperBoundHint(report) ?? (thinning && 'Each k covers the tasks with that many scored trials')}
    >
      <Chart
        label="pass@k and pass^k against k"
        x={countingAxis(1, largestK, MAX_TICKS, (k) => `k = ${k}`)}
        y={{ ticks: SHARES, format: percent }}
        lines={versions.flatMap(([version, figures], series) =>
          CURVES.map(({ figure, name, dashed }) => ({
            name: `${version} ${name}`,
            series,
            dashed,
            hidesPoints: largestK > MAX_POINTS,
            data: Object.entries(figures[figure]).flatMap(([k, y]) => (y === null ? [] : { x: Number(k), y })),
          })),
        )}
      />
      <Legend names={report.version_names}>
        <span className="stroke dashed">pass@k: at least once</span>
        <span className="stroke">pass^k: every time</span>
      </Legend>
    </Card>
  );
}

function QualityAgainstCost({ report }: { report: Report }): ReactNode {
  const versions = versionsOf(report);
  const lines = versions.map(([name, { cost_per_success_usd: x, quality_without_efficiency: y }], series) => ({
    name,
    series,
    data: x === null || y === null ? [] : [{ x, y, label: versions.length <= MAX_LABELS ? name : undefined }],
  }));
  const costs = lines.flatMap(({ data }) => data.map(({ x }) => x));
  return (
    <Card
      title="Quality against cost"
      hint={upperBoundHint(report) ?? 'The score without cost and time, by cost per success'}
    >
      {costs.length > 0 ? (
        <>
          <Chart
            label="Quality against cost per success"
            x={axisUpTo(Math.max(...costs), usd)}
            y={{ ticks: SHARES, format: (quality) => decimal(quality, 2) }}
            lines={lines}
            titleAt={(cost) => `Quality at ${usd(cost)} a success`}
          />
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
