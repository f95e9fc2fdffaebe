import type { ReactNode } from 'react';
import { notesOf, warningsOf } from '../../../core/report/words.ts';
import { WithCommands } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { Breakdown } from './breakdown.tsx';
import { Charts } from './charts.tsx';
import { Errors } from './errors.tsx';
import { FailureModes } from './failure-modes.tsx';
import { Progress } from './progress.tsx';
import { Rounds } from './rounds.tsx';
import { RunPage } from './run-page.tsx';
import { Scores } from './scores.tsx';
import { Summary, Verdicts } from './verdicts.tsx';
import { Versions } from './versions.tsx';

export function RunView({ run }: { run: string }): ReactNode {
  return (
    <RunPage run={run} tab="run">
      {(overview) => {
        const { report } = overview;
        // Why the run stopped, its errors and its rounds each have a card of their own.
        const rest = { ...report, stopped: null, errors: [], decision: null };
        const warnings = warningsOf(rest);
        return (
          <>
            <Summary report={report} />
            {report.status !== 'complete' && <Progress overview={overview} />}
            <Versions report={report} />
            {warnings.length > 0 && <Lines className="warnings" lines={warnings} />}
            <Verdicts overview={overview} />
            <Errors overview={overview} />
            <Rounds report={report} />
            <Scores report={report} />
            <Charts report={report} />
            <div className={report.version_names.length > 2 ? 'stack' : 'columns'}>
              <FailureModes report={report} />
              <Breakdown report={report} />
            </div>
            <Card title="Notes">
              <Lines className="notes" lines={notesOf(rest)} />
            </Card>
          </>
        );
      }}
    </RunPage>
  );
}

function Lines({ className, lines }: { className: string; lines: string[] }): ReactNode {
  return (
    <ul className={className}>
      {lines.map((line) => (
        <li key={line}>
          <WithCommands text={line} />
        </li>
      ))}
    </ul>
  );
}
