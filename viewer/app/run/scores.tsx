import type { ReactNode } from 'react';
import type { NamedScore, Report } from '../../../core/report/types.ts';
import { versionsOf } from '../../../core/report/words.ts';
import { UNKNOWN } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import { Card } from '../ui/page.tsx';
import { VersionsHead } from './failure-modes.tsx';
import { Interval } from './versions.tsx';

/** The named scores that graders and test reports gave. */
export function Scores({ report }: { report: Report }): ReactNode {
  const versions = versionsOf(report).map(([name, { scores }]) => ({ name, scores: new Map(Object.entries(scores)) }));
  const names = [...new Set(versions.flatMap(({ scores }) => [...scores.keys()]))];
  if (names.length === 0) return null;
  return (
    <Card title="Scores" hint="From 0 to 1. Means over the tasks that have them, with 95% intervals">
      <div className="scrolls">
        <table>
          <VersionsHead first="Score" names={report.version_names} />
          <tbody>
            {names.map((name) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                {versions.map((version, series) => (
                  <Score key={version.name} series={series} score={version.scores.get(name)} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

function Score({ series, score }: { series: number; score: NamedScore | undefined }): ReactNode {
  if (!score) return <td>{UNKNOWN}</td>;
  return (
    <td className="rate">
      <Interval series={series} value={score.mean} interval={score.interval} format={(value) => value.toFixed(2)} />
      <small>in {count(score.trials, 'trial')}</small>
    </td>
  );
}
