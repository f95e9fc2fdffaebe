import { memo, type ReactNode, useEffect, useMemo, useState } from 'react';
import { seconds, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import type { Siblings, Trial, TrialRef } from '../../api.ts';
import { useTrial } from '../data.ts';
import { pairHref, trialHref } from '../route.ts';
import { Standing } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { useKeys } from '../ui/keys.ts';
import { Loaded } from '../ui/notice.tsx';
import { numbered, reveal } from '../ui/page.tsx';
import { StateChanges } from './aftermath.tsx';
import { type AlignedStep, alignSteps, filesThatDiffer, type Turn } from './align.ts';
import { ChangedFiles } from './changed-files.tsx';
import { MomentBody } from './moment.tsx';
import { SiblingRows } from './sidebar.tsx';
import { Stretches } from './stretches.tsx';
import { Ending, failuresAt } from './timeline.tsx';
import { TrialPage } from './trial-page.tsx';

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

const stepOf = (turn: Turn | undefined): number | null => turn?.at(-1)?.step ?? null;

/** The rows to look at, and which comes first: one that broke a rule, then one that cannot be undone. */
function rowsOfNote(steps: AlignedStep[], { left, right }: Pair): { rows: number[]; first: number | undefined } {
  const rowsWhere = (holds: (step: AlignedStep) => unknown): number[] =>
    steps.flatMap((step, row) => (holds(step) ? row : []));
  const broke = (trial: Trial, turn: Turn | undefined): boolean =>
    failuresAt(trial.result.grading.failures, stepOf(turn)).length > 0;
  const breaches = rowsWhere((step) => broke(left, step.left) !== broke(right, step.right));
  // Results and wording vary for idle reasons, such as a timestamp, so they count only where no action differs.
  const actions = rowsWhere(({ difference }) => difference?.inAction);
  const grave = rowsWhere(
    ({ left: one, right: other, difference }) =>
      difference?.inAction && (one ?? other)?.at(-1)?.call?.effect === 'irreversible',
  );
  const differing = actions.length > 0 ? actions : rowsWhere(({ difference }) => difference);
  return {
    rows: [...new Set([...differing, ...breaches])].sort((a, b) => a - b),
    first: breaches[0] ?? grave[0] ?? differing[0],
  };
}

function inWords(steps: AlignedStep[]): string {
  const number = (holds: (step: AlignedStep) => unknown): number =>
    steps.filter((step) => (stepOf(step.left) ?? stepOf(step.right)) !== null && holds(step)).length;
  const counts = {
    'with other arguments': number(({ left, right, difference }) => left && right && difference?.inAction),
    'only on the left': number(({ right }) => !right),
    'only on the right': number(({ left }) => !left),
  };
  const shared = count(
    number(({ difference }) => !difference?.inAction),
    'shared step',
  );
  return [shared, ...Object.entries(counts).flatMap(([words, each]) => (each > 0 ? `${each} ${words}` : []))].join(
    ', ',
  );
}

function SideBySide({ left, right }: Pair): ReactNode {
  const steps = useMemo(() => alignSteps(left.evidence?.moments ?? [], right.evidence?.moments ?? []), [left, right]);
  const files = useMemo(() => filesThatDiffer(left.evidence?.files ?? [], right.evidence?.files ?? []), [left, right]);
  const traced = left.evidence !== null && right.evidence !== null;
  const { rows, first } = useMemo(() => rowsOfNote(traced ? steps : [], { left, right }), [traced, steps, left, right]);
  const [chosen, setChosen] = useState(first);
  useEffect(() => {
    if (chosen !== undefined) reveal(`row-${chosen}`);
  }, [chosen]);
  const move = (by: number): void => setChosen(rows.at((rows.indexOf(chosen ?? -1) + by) % rows.length));
  useKeys({ j: () => move(1), k: () => move(-1) });
  const sides = numbered([left, right]);
  const byVersion = [...right.siblings, ...left.siblings].map((each) => [`${each.run}:${each.version}`, each] as const);
  const head = { siblings: [...new Map(byVersion).values()], within: left.ref.run };
  return (
    <>
      <div className="heading">
        <h1>{left.ref.task}</h1>
        <span className="muted">{traced ? inWords(steps) : 'Choose two trials that have a trace.'}</span>
        {rows.length > 1 && (
          <button type="button" className="link" onClick={() => move(1)}>
            Next difference
          </button>
        )}
      </div>
      <div className="card pair">
        <div className="halves pair-head">
          <SideHead trial={left} {...head} hrefOf={(ref) => pairHref(ref, right.ref)} />
          <SideHead trial={right} {...head} hrefOf={(ref) => pairHref(left.ref, ref)} />
        </div>
        <Stretches rows={steps.length} first={first ?? 0}>
          {(row) =>
            steps[row] && (
              <Row key={row} row={row} aligned={steps[row]} chosen={row === chosen} left={left} right={right} />
            )
          }
        </Stretches>
        <div className="halves">
          {sides.map(([side, { evidence, result }]) => (
            <div key={side}>
              {evidence ? <Ending evidence={evidence} failures={result.grading.failures} /> : 'No trace was stored.'}
            </div>
          ))}
        </div>
      </div>
      {traced && <ChangedFiles title="Files that differ, from left to right" files={files} />}
      <div className="columns">
        {sides.map(([side, { evidence }]) => (
          <div key={side}>
            {evidence?.state && (
              <StateChanges
                {...evidence.state}
                title={`Difference in state, on the ${side === 0 ? 'left' : 'right'}`}
              />
            )}
          </div>
        ))}
      </div>
    </>
  );
}

function SideHead({
  trial,
  ...rows
}: {
  trial: Trial;
  siblings: Siblings[];
  within: string;
  hrefOf(ref: TrialRef): string;
}): ReactNode {
  const { ref, result } = trial;
  const { steps, time_seconds, cost_usd } = result.metrics;
  return (
    <div>
      <div className="heading">
        <Standing of={result.status} />
        <h2>
          <a href={trialHref(ref)}>
            {ref.run !== rows.within && `${ref.run}:`}
            {ref.version}, trial {ref.trial}
          </a>
        </h2>
        <span className="muted">
          {steps !== null && `${count(steps, 'step')} · ${seconds(time_seconds)} · ${usd(cost_usd)}`}
        </span>
      </div>
      <SiblingRows {...rows} current={ref} />
    </div>
  );
}

const Row = memo(function Row(props: Pair & { row: number; aligned: AlignedStep; chosen: boolean }): ReactNode {
  const { row, aligned, chosen, left, right } = props;
  const { difference } = aligned;
  const numbers = [...new Set([aligned.left, aligned.right].flatMap((turn) => stepOf(turn) ?? []))];
  const title = numbers.length === 0 ? 'Prompts' : `${numbers.length > 1 ? 'Steps' : 'Step'} ${numbers.join(' and ')}`;
  return (
    <article
      id={`row-${row}`}
      className={difference?.inAction ? 'differs' : undefined}
      tabIndex={-1}
      aria-label={title}
      aria-current={chosen ? 'step' : undefined}
    >
      <p className="step-label">
        <strong>{title}</strong>
        {difference?.inAction && <Icon name="fork" />}
        {difference?.words ?? 'the same'}
      </p>
      <div className="halves">
        <Half turn={aligned.left} beside={aligned.right} trial={left} />
        <Half turn={aligned.right} beside={aligned.left} trial={right} />
      </div>
    </article>
  );
});

function Half({ turn, beside, trial }: { turn: Turn | undefined; beside: Turn | undefined; trial: Trial }): ReactNode {
  if (!turn) return <div className="gap" />;
  return (
    <div className="stack">
      {numbered(turn).map(([place, moment]) => (
        <MomentBody
          key={place}
          moment={moment}
          failures={failuresAt(trial.result.grading.failures, moment.step)}
          leaked={trial.evidence?.leaked ?? []}
          beside={beside?.at(-1)?.call}
        />
      ))}
    </div>
  );
}
