import type { ReactNode } from 'react';
import type { Report } from '../../../core/report/types.ts';
import { decisionInWords } from '../../../core/report/words.ts';
import { count } from '../../../core/util/text.ts';
import { Card, numbered } from '../ui/page.tsx';

/** How a run under `--decide` went. */
export function Rounds({ report }: { report: Report }): ReactNode {
  if (!report.decision) return null;
  return (
    <Card title="Rounds" hint="Under --decide, a run stops once its verdict is known">
      <div className="padded stack">
        <ol className="rounds">
          {numbered(report.decision.rounds).map(([place, { trials, rerun_tasks }]) => (
            <li key={place}>
              <strong>Round {place + 1}</strong> {count(trials, 'trial')} of each task
              {rerun_tasks > 0 && `, and more of ${count(rerun_tasks, 'task')} that looked broken`}
            </li>
          ))}
        </ol>
        {decisionInWords(report).map((line) => (
          <p key={line}>{line}</p>
        ))}
      </div>
    </Card>
  );
}
