import type { ReactNode } from 'react';
import type { FailureMode, Report } from '../../../core/report/types.ts';
import { versionsOf } from '../../../core/report/words.ts';
import { decimal } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import { href, trialHref } from '../route.ts';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { colourOf, SeriesName } from '../ui/series.tsx';

export const METER_WIDTH = 72;

export function FailureModes({ report }: { report: Report }): ReactNode {
  const run = report.run_id;
  const versions = versionsOf(report);
  const all = versions.flatMap(([, version]) => version.failure_modes).sort((a, b) => b.trials - a.trials);
  const [commonest] = all;
  if (!commonest) {
    return (
      <Card title="Failure modes">
        <Notice title="No trial has failed" text="Failed checks and stop reasons are counted here." />
      </Card>
    );
  }

  function cell(version: string, series: number, found: FailureMode | undefined): ReactNode {
    if (!found?.tasks[0]) return <span className="muted">0</span>;
    return (
      <a className="meter" href={trialHref({ run, version, task: found.tasks[0], trial: found.trial })}>
        <span>{decimal(found.trials, 0)}</span>
        <i style={{ width: (METER_WIDTH * found.trials) / (commonest?.trials ?? 1), background: colourOf(series) }} />
        <small>in {count(found.tasks.length, 'task')}</small>
      </a>
    );
  }

  return (
    <Card title="Failure modes" hint="Trials, by failed check or stop reason">
      <div className="scrolls">
        <table>
          <VersionsHead first="Mode" names={report.version_names} />
          <tbody>
            {[...new Set(all.map(({ mode }) => mode))].map((mode) => (
              <tr key={mode}>
                <th scope="row">
                  <a href={href('matrix', { run, mode })}>{mode}</a>
                </th>
                {versions.map(([name, { failure_modes }], series) => (
                  <td key={name}>
                    {cell(
                      name,
                      series,
                      failure_modes.find((each) => each.mode === mode),
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

export function VersionsHead({ first, names }: { first: string; names: string[] }): ReactNode {
  return (
    <thead>
      <tr>
        <th>{first}</th>
        {names.map((name, series) => (
          <th key={name}>
            <SeriesName series={series} name={name} />
          </th>
        ))}
      </tr>
    </thead>
  );
}
