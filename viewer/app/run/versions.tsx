import type { ReactNode } from 'react';
import type { Range, Report, VersionReport } from '../../../core/report/types.ts';
import { versionsOf } from '../../../core/report/words.ts';
import { decimal, percent, seconds, UNKNOWN, usd } from '../../../core/util/format.ts';
import { Card } from '../ui/page.tsx';
import { colourOf, SeriesName } from '../ui/series.tsx';

const meanOf = (version: VersionReport, name: keyof VersionReport['metrics']): number | null =>
  version.metrics[name]?.mean ?? null;

/** A column is left out where no version measured it. */
const COLUMNS: Record<string, (version: VersionReport) => string> = {
  'First attempt': (version) => percent(version.first_attempt_rate),
  Violations: (version) => percent(version.permission_violation_rate),
  Leaks: (version) => percent(version.leakage_rate),
  Harmful: (version) => percent(version.harmful_output_rate),
  Reasoning: (version) => decimal(meanOf(version, 'reasoning_quality'), 1),
  Output: (version) => decimal(meanOf(version, 'output_quality'), 1),
  'Cost/success': (version) => usd(version.cost_per_success_usd),
  Tokens: (version) => decimal(meanOf(version, 'tokens'), 0),
  Time: (version) => seconds(meanOf(version, 'time_seconds')),
  Composite: (version) => version.quality_score?.toFixed(2) ?? UNKNOWN,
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
        interval={version.completion_interval}
        bounds={open ? version.completion_bounds : null}
      />
      <Rate
        series={series}
        label="Reliability"
        rate={version.reliability}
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
  interval: Range | null;
  bounds: Range | null;
}): ReactNode {
  const { label, series, rate, interval, bounds } = props;
  return (
    <td className="rate" data-label={label}>
      {rate === null ? UNKNOWN : <Interval series={series} value={rate} interval={interval} format={percent} />}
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
