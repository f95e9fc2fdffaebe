import { memo, type ReactNode, useEffect, useMemo } from 'react';
import { seconds, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import type { Trial, TrialRef } from '../../api.ts';
import { useTrial } from '../data.ts';
import { pairHref, trialHref } from '../route.ts';
import { Standing } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { Loaded } from '../ui/notice.tsx';
import { numbered } from '../ui/page.tsx';
import { StateChanges } from './aftermath.tsx';
import { type AlignedStep, alignSteps, partingOf, type Turn } from './align.ts';
import { MomentBody } from './moment.tsx';
import { SiblingRows } from './sidebar.tsx';
import { Stretches } from './stretches.tsx';
import { Ending, failuresAt } from './timeline.tsx';
import { reveal, TrialPage } from './trial-page.tsx';

interface Pair {
  left: Trial;
  right: Trial;
}

export function CompareView({ left, right }: { left: TrialRef; right: TrialRef }): ReactNode {
  const [first, second] = [useTrial(left), useTrial(right)];
  return (
    <TrialPage trial={left} suite={first.data?.suite}>
      <Loaded what="the first trial" from={first}>
        {(one) => (
          <Loaded what="the second trial" from={second}>
            {(other) => <SideBySide left={one} right={other} />}
          </Loaded>
        )}
      </Loaded>
    </TrialPage>
  );
}

function SideBySide({ left, right }: Pair): ReactNode {
  const steps = useMemo(() => alignSteps(left.evidence?.moments ?? [], right.evidence?.moments ?? []), [left, right]);
  const traced = left.evidence !== null && right.evidence !== null;
  const parting = traced ? partingOf(steps) : undefined;
  const partingId = parting && `step-${parting.step}`;
  useEffect(() => {
    if (partingId) reveal(partingId);
  }, [partingId]);
  const sides = numbered([left, right]);
  return (
    <>
      <div className="heading">
        <h1>{left.ref.task}</h1>
        {partingId ? (
          <button type="button" className="link" onClick={() => reveal(partingId)}>
            They part at step {parting.step}: {parting.difference?.words}
          </button>
        ) : (
          <span className="muted">
            {traced ? 'Both trials took the same steps.' : 'Choose two trials that have a trace.'}
          </span>
        )}
      </div>
      <div className="card pair">
        <div className="halves pair-head">
          <SideHead trial={left} among={left} hrefOf={(ref) => pairHref(ref, right.ref)} />
          <SideHead trial={right} among={left} hrefOf={(ref) => pairHref(left.ref, ref)} />
        </div>
        <Stretches rows={steps.length} first={(parting?.step ?? 1) - 1}>
          {(row) =>
            steps[row] && (
              <Row key={row} aligned={steps[row]} parts={steps[row] === parting} left={left} right={right} />
            )
          }
        </Stretches>
        <div className="halves">
          {sides.map(([side, { evidence, result }]) => (
            <div key={side}>{evidence ? <Ending evidence={evidence} result={result} /> : 'No trace was stored.'}</div>
          ))}
        </div>
      </div>
      <div className="columns">
        {sides.map(([side, { evidence }]) => (
          <div key={side}>{evidence?.state && <StateChanges {...evidence.state} />}</div>
        ))}
      </div>
    </>
  );
}

function SideHead({ trial, among, hrefOf }: { trial: Trial; among: Trial; hrefOf(ref: TrialRef): string }): ReactNode {
  const { ref, result } = trial;
  const { steps, time_seconds, cost_usd } = result.metrics;
  return (
    <div>
      <div className="heading">
        <Standing of={result.status} />
        <h2>
          <a href={trialHref(ref)}>
            {ref.run !== among.ref.run && `${ref.run}:`}
            {ref.version}, trial {ref.trial}
          </a>
        </h2>
        <span className="muted">
          {steps !== null && `${count(steps, 'step')} · ${seconds(time_seconds)} · ${usd(cost_usd)}`}
        </span>
      </div>
      <SiblingRows siblings={among.siblings} current={ref} hrefOf={hrefOf} />
    </div>
  );
}

const Row = memo(function Row({
  aligned,
  parts,
  left,
  right,
}: Pair & { aligned: AlignedStep; parts: boolean }): ReactNode {
  const { step, difference } = aligned;
  return (
    <article id={`step-${step}`} tabIndex={-1} aria-label={`Step ${step}`} aria-current={parts ? 'step' : undefined}>
      <p className="step-label">
        <strong>Step {step}</strong>
        {parts && <Icon name="fork" />}
        {parts && 'They part here: '}
        {difference?.words ?? 'the same'}
      </p>
      <div className="halves">
        <Half turn={aligned.left} trial={left} />
        <Half turn={aligned.right} trial={right} />
      </div>
    </article>
  );
});

function Half({ turn, trial }: { turn: Turn | undefined; trial: Trial }): ReactNode {
  if (!turn) return <div className="muted">It had ended.</div>;
  return (
    <div className="stack">
      {numbered(turn).map(([place, moment]) => (
        <MomentBody key={place} moment={moment} failures={failuresAt(trial.result.grading.failures, moment.step)} />
      ))}
    </div>
  );
}
