import { type ReactNode, useEffect } from 'react';
import { printable } from '../../../core/util/text.ts';
import type { Trial, TrialRef } from '../../api.ts';
import { useTrial } from '../data.ts';
import { amendRoute } from '../route.ts';
import { Badge, Standing, When } from '../ui/badges.tsx';
import { useKeys } from '../ui/keys.ts';
import { Loaded, Notice, WithCommands } from '../ui/notice.tsx';
import { Card, reveal } from '../ui/page.tsx';
import { Aftermath } from './aftermath.tsx';
import { Sidebar } from './sidebar.tsx';
import { END, Timeline } from './timeline.tsx';
import { TrialPage } from './trial-page.tsx';

export function TrialView({ trial, step }: { trial: TrialRef; step: string | null }): ReactNode {
  const loading = useTrial(trial);
  return (
    <TrialPage trial={trial} suite={loading.data?.suite}>
      <Loaded what="the trial" from={loading}>
        {(loaded) => <Shown trial={loaded} chosen={step ?? firstOffence(loaded)} />}
      </Loaded>
    </TrialPage>
  );
}

/** A failed trial opens at the first step that broke a rule. */
function firstOffence({ result: { grading } }: Trial): string | null {
  const steps = grading.failures.flatMap(({ step }) => step ?? []);
  if (steps.length > 0) return String(Math.min(...steps));
  return grading.failures.length > 0 ? END : null;
}

function Shown({ trial, chosen }: { trial: Trial; chosen: string | null }): ReactNode {
  const { ref, result, evidence } = trial;
  useEffect(() => {
    if (chosen !== null) reveal(`step-${chosen}`);
  }, [chosen]);

  function move(by: number): void {
    const places = [...(evidence?.moments.flatMap(({ step }) => (step === null ? [] : String(step))) ?? []), END];
    amendRoute({ step: places[places.indexOf(chosen ?? '') + by] ?? chosen });
  }
  useKeys({ j: () => move(1), k: () => move(-1) });

  const keys = (
    <span className="keys">
      <kbd>j</kbd> <kbd>k</kbd> move between steps
    </span>
  );
  return (
    <div className="trial">
      <div className="stack">
        <div className="heading">
          <h1>{ref.task}</h1>
          {trial.awaits_judge ? <Badge tone="yellow">awaiting the judge</Badge> : <Standing of={result.status} />}
          <span className="muted">
            {ref.version}, trial {ref.trial}
            {evidence?.started_at && (
              <>
                {' '}
                · <When at={evidence.started_at} />
              </>
            )}
          </span>
        </div>
        {(result.error || trial.awaits_judge) && <NoScore trial={trial} />}
        {evidence ? (
          <Card title="Timeline" hint={keys}>
            <Timeline evidence={evidence} failures={result.grading.failures} chosen={chosen} />
          </Card>
        ) : (
          <Notice
            title="No trace"
            text={`One is stored when a trial ends. \`passk status ${ref.run}\` shows the run.`}
          />
        )}
        {evidence && <Aftermath trial={trial} evidence={evidence} />}
      </div>
      <Sidebar trial={trial} />
    </div>
  );
}

function NoScore({ trial: { ref, result, awaits_judge } }: { trial: Trial }): ReactNode {
  const retry = awaits_judge ? 'To ask the judge again, without running the agent' : 'To run it again';
  return (
    <p className="callout yellow">
      <span>
        <strong>{awaits_judge ? 'Finished, awaiting the judge.' : 'No score.'}</strong> {printable(result.error ?? '')}{' '}
        {result.error && <WithCommands text={`\n${retry}: \`passk retry ${ref.run}\``} />}
      </span>
    </p>
  );
}
