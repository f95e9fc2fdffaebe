import type { ReactNode } from 'react';
import type { Figures, Report, VersionReport } from '../../../core/report/types.ts';
import { isUpperBound, rateInWords, versionsOf } from '../../../core/report/words.ts';
import { count } from '../../../core/util/text.ts';
import { href } from '../route.ts';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { colourOf } from '../ui/series.tsx';
import { METER_WIDTH, VersionsHead } from './failure-modes.tsx';

const MAX_ROWS = 200;

const groupsOf = (version: VersionReport): { field: string; name: string; figures: Figures }[] => [
  ...Object.entries(version.by_difficulty).map(([name, figures]) => ({ field: 'difficulty', name, figures })),
  ...Object.entries(version.by_category).map(([name, figures]) => ({ field: 'category', name, figures })),
];

/** Every version ran the same tasks, so their groups line up. */
export function Breakdown({ report }: { report: Report }): ReactNode {
  const columns = versionsOf(report).map(([version, figures]) => ({
    version,
    groups: groupsOf(figures),
  }));
  const groups = columns[0]?.groups ?? [];
  const cut = groups.length > MAX_ROWS && `The first ${MAX_ROWS} of ${groups.length}`;
  return (
    <Card title="Completion by difficulty and category" hint={cut}>
      {groups.length === 0 ? (
        <Notice title="The tasks have no labels" text="Give them a `difficulty` or a `category` to see them apart." />
      ) : (
        <div className="scrolls groups">
          <table>
            <VersionsHead first="Tasks" names={report.version_names} />
            <tbody>
              {groups.slice(0, MAX_ROWS).map(({ field, name, figures }, row) => (
                <tr key={`${field} ${name}`}>
                  <th scope="row">
                    <a href={href('matrix', { run: report.run_id, [field]: name })}>{name}</a>
                    <span className="muted"> · {count(figures.tasks, 'task')}</span>
                  </th>
                  {columns.map((column, series) => (
                    <Completion key={column.version} series={series} figures={column.groups[row]?.figures} />
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}

function Completion({ series, figures }: { series: number; figures: Figures | undefined }): ReactNode {
  const rate = figures?.completion_rate ?? null;
  const unscored = figures ? figures.trials.errored + figures.trials.pending : 0;
  return (
    <td>
      <span className="meter">
        <span>{rateInWords(rate, isUpperBound(figures ?? {}))}</span>
        <i style={{ width: METER_WIDTH * (rate ?? 0), background: colourOf(series) }} />
        {unscored > 0 && <small>{unscored} unscored</small>}
      </span>
    </td>
  );
}
