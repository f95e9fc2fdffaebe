import { memo, type ReactNode } from 'react';
import type { Failure } from '../../../core/schemas/result.ts';
import type { Evidence, Moment } from '../../api.ts';
import { LongText } from '../text/long-text.tsx';
import { LeakedWords } from '../text/marked.tsx';
import { Failures, MomentBody } from './moment.tsx';
import { Stretches } from './stretches.tsx';

/** Stands for a step in a URL, where a check failed on the trial as a whole. */
export const END = 'end';

export function Timeline(props: { evidence: Evidence; failures: Failure[]; chosen: string | null }): ReactNode {
  const { evidence, failures, chosen } = props;
  const { moments, leaked } = evidence;
  const length = moments.reduce((end, { at, seconds }) => Math.max(end, (at ?? 0) + (seconds ?? 0)), 0);
  const first =
    chosen === END ? moments.length : moments.findIndex(({ step }) => step !== null && String(step) === chosen);
  return (
    <div className="timeline">
      <Stretches rows={moments.length} first={first}>
        {(row) =>
          moments[row] && (
            <Row
              key={row}
              moment={moments[row]}
              all={failures}
              leaked={leaked}
              length={length}
              chosen={row === first}
            />
          )
        }
      </Stretches>
      <article id={`step-${END}`} tabIndex={-1} aria-label="End" aria-current={chosen === END ? 'step' : undefined}>
        <span className="node" />
        <Ending evidence={evidence} failures={failures} />
      </article>
    </div>
  );
}

export const failuresAt = (all: Failure[], step: number | null): Failure[] =>
  step === null ? [] : all.filter((failure) => failure.step === step);

const Row = memo(function Row(props: {
  moment: Moment;
  all: Failure[];
  leaked: string[];
  length: number;
  chosen: boolean;
}): ReactNode {
  const { moment, length, chosen } = props;
  const { step } = moment;
  const failures = failuresAt(props.all, step);
  const asStep = step !== null && { id: `step-${step}`, tabIndex: -1, 'aria-label': `Step ${step}` };
  return (
    <article {...asStep} aria-current={chosen ? 'step' : undefined}>
      <span className={failures.length > 0 ? 'node failed' : 'node'}>{step}</span>
      <MomentBody moment={moment} failures={failures} length={length} leaked={props.leaked} />
    </article>
  );
});

/** How the trial stopped, with the failures that belong to none of its steps. */
export function Ending({ evidence, failures }: { evidence: Evidence; failures: Failure[] }): ReactNode {
  const { answer, stop_reason, stop_message, moments, leaked } = evidence;
  const steps = new Set(moments.map(({ step }) => step));
  const unsaid = answer !== null && answer.trim() !== moments.findLast(({ kind }) => kind === 'reply')?.text.trim();
  return (
    <div className="moment">
      <header>
        <h3>End</h3>
        <span className="muted">{stop_message ?? stop_reason?.replaceAll('_', ' ') ?? 'cut short'}</span>
      </header>
      <LeakedWords value={leaked}>
        {unsaid && <h4>Final answer</h4>}
        {unsaid && <LongText text={answer} lines={16} as="answer" />}
        <Failures failures={failures.filter(({ step }) => step === null || !steps.has(step))} />
      </LeakedWords>
    </div>
  );
}
