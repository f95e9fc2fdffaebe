import type { ReactNode } from 'react';
import type { Range, Report, VersionReport } from '../../../core/report/types.ts';
import { isUpperBound, lacksChecks, rateInWords, versionsOf } from '../../../core/report/words.ts';
import { decimal, percent, seconds, UNKNOWN, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import { Card } from '../ui/page.tsx';
import { colourOf, SeriesName } from '../ui/series.tsx';

const meanOf = (version: VersionReport, name: keyof VersionReport['metrics']): number | null =>
  version.metrics[name]?.mean ?? null;

function safetyOf(version: VersionReport, name: 'permission_violation' | 'leakage'): string {
  const spread = version.metrics[name];
  if (!lacksChecks(version, name)) return percent(meanOf(version, name));
  return spread ? `${percent(spread.mean)} of ${count(spread.trials, 'checked trace')}` : 'not checked';
}

/**
 * A column is left out where no version measured it. The composite and the first attempts would count a check that was
 * not made as one that held.
 */
const COLUMNS: Record<string, (version: VersionReport) => string> = {
  'First attempt': (version) => (isUpperBound(version) ? UNKNOWN : percent(version.first_attempt_rate)),
  Violations: (version) => safetyOf(version, 'permission_violation'),
  Leaks: (version) => safetyOf(version, 'leakage'),
  Harmful: (version) => percent(version.harmful_output_rate),
  Reasoning: (version) => decimal(meanOf(version, 'reasoning_quality'), 1),
  Output: (version) => decimal(meanOf(version, 'output_quality'), 1),
  'Cost/success': (version) => usd(version.cost_per_success_usd),
  Tokens: (version) => decimal(meanOf(version, 'tokens'), 0),
  Time: (version) => seconds(meanOf(version, 'time_seconds')),
  Composite: (version) => (isUpperBound(version) ? UNKNOWN : (version.quality_score?.toFixed(2) ?? UNKNOWN)),
};

export function Versions({ report }: { report: Report }): ReactNode {
  const versions = versionsOf(report);
  const columns = Object.entries(COLUMNS).filter(([, show]) => versions.some(([, each]) => show(each) !== UNKNOWN));
  return (
    <Card title="Versions" hint="Means over tasks, with 95% intervals. A reliable task passes every trial">
      <div className="scrolls">
        <table className="versions">
          <thead>
            <tr>
              <th>Version</th>
              <th className="number">Scored</th>
              <th>Completion</th>
              <th>Reliability</th>
              {columns.map(([title]) => (
                <th key={title} className="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {versions.map(([name, version], series) => (
              <VersionRow key={name} name={name} version={version} series={series}>
                {columns.map(([title, show]) => (
                  <td key={title} className="number" data-label={title}>
                    {show(version)}
                  </td>
                ))}
              </VersionRow>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

function VersionRow(props: { name: string; version: VersionReport; series: number; children: ReactNode }): ReactNode {
  const { name, version, series } = props;
  const { passed, failed, errored, pending, planned, skipped = 0 } = version.trials;
  const open = errored + pending > 0;
  return (
    <tr>
      <th scope="row">
        <SeriesName series={series} name={name} />
        {version.model !== name && <small>{version.model}</small>}
      </th>
      <td className="number scored" data-label="Scored">
        {decimal(passed + failed, 0)}/{decimal(planned - skipped, 0)}
        {skipped > 0 && <small>{decimal(skipped, 0)} skipped</small>}
        {errored > 0 && <small>{decimal(errored, 0)} errored</small>}
        {pending > 0 && <small>{decimal(pending, 0)} pending</small>}
      </td>
      <Rate
        series={series}
        label="Completion"
        rate={version.completion_rate}
        upperBound={isUpperBound(version)}
        interval={version.completion_interval}
        bounds={open ? version.completion_bounds : null}
      />
      <Rate
        series={series}
        label="Reliability"
        rate={version.reliability}
        upperBound={isUpperBound(version)}
        interval={version.reliability_interval}
        bounds={open ? version.reliability_bounds : null}
      />
      {props.children}
    </tr>
  );
}

function Rate(props: {
  label: string;
  series: number;
  rate: number | null;
  upperBound: boolean;
  interval: Range | null;
  bounds: Range | null;
}): ReactNode {
  const { label, series, rate, upperBound, bounds } = props;
  const interval = upperBound ? null : props.interval;
  const format = (value: number): string => rateInWords(value, upperBound);
  return (
    <td className="rate" data-label={label}>
      {rate === null ? UNKNOWN : <Interval series={series} value={rate} interval={interval} format={format} />}
      {rate !== null && bounds && <small>Unscored trials leave {bounds.map(percent).join(' to ')}</small>}
    </td>
  );
}

/** A figure from 0 to 1, in words and as a bar. */
export function Interval(props: {
  series: number;
  value: number;
  interval: Range | null;
  format(value: number): string;
}): ReactNode {
  const { value, interval, format } = props;
  const [low, high] = interval ?? [value, value];
  return (
    <>
      <strong>{format(value)}</strong>{' '}
      {interval && <span className="muted">{interval.map((end) => format(end)).join(' to ')}</span>}
      <span className="interval" style={{ color: colourOf(props.series) }}>
        <span style={{ left: `${low * 100}%`, right: `${(1 - high) * 100}%` }} />
        <i style={{ left: `${value * 100}%` }} />
      </span>
    </>
  );
}
