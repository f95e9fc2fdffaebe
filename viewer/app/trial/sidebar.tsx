import type { ReactNode } from 'react';
import type { Failure } from '../../../core/schemas/result.ts';
import { decimal, evidenceOf, percent, seconds, UNKNOWN, usd } from '../../../core/util/format.ts';
import type { Siblings, Trial, TrialRef } from '../../api.ts';
import { pairHref, trialHref } from '../route.ts';
import { Mark } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { MarkRow } from '../ui/mark-row.tsx';
import { Card, numbered, reveal } from '../ui/page.tsx';
import { Pairs } from '../ui/pairs.tsx';
import { END } from './timeline.tsx';

const HOLDS = { status: 'passed', label: 'holds' } as const;
const BROKEN = { status: 'failed', label: 'failed' } as const;
const UNDECIDED = { status: 'pending', label: 'the trace lacks what this check needs' } as const;

export function Sidebar({ trial }: { trial: Trial }): ReactNode {
  const { ref, result, counterpart, siblings, expected } = trial;
  const figures = figuresOf(trial);
  const scores = Object.entries(result.grading.scores ?? {});
  const partner = counterpart ?? anyOther(ref, siblings);
  return (
    <aside className="stack">
      {Object.keys(result.grading.checks).length > 0 && <Checks trial={trial} />}
      {scores.length > 0 && (
        <Card title="Scores" hint="From 0 to 1">
          <Pairs of={scores.map(([name, score]) => [name, decimal(score, 3)])} />
        </Card>
      )}
      <Card title="Trials of this task">
        <div className="padded stack">
          <SiblingRows siblings={siblings} current={ref} within={ref.run} hrefOf={trialHref} />
          {partner && (
            <a className="button" href={pairHref(ref, partner)}>
              <Icon name="fork" />
              Compare with {counterpart ? `a ${result.status === 'passed' ? 'failed' : 'passing'}` : 'another'} trial
            </a>
          )}
        </div>
      </Card>
      {expected.length > 0 && (
        <Card title="What the task expects">
          <ul className="notes">
            {numbered(expected).map(([place, line]) => (
              <li key={place}>{line}</li>
            ))}
          </ul>
        </Card>
      )}
      {figures.length > 0 && (
        <Card title="Figures">
          <Pairs of={figures} />
        </Card>
      )}
    </aside>
  );
}

function anyOther(ref: TrialRef, siblings: Siblings[]): TrialRef | undefined {
  const others = siblings.flatMap(({ run, version, marks }) =>
    [0, 1].filter((trial) => trial < marks.length).map((trial) => ({ run, task: ref.task, version, trial })),
  );
  return others.find(({ run, version, trial }) => run !== ref.run || version !== ref.version || trial !== ref.trial);
}

function Checks({ trial: { ref, result } }: { trial: Trial }): ReactNode {
  const { checks, failures } = result.grading;
  const others = Object.entries(checks).filter(([name]) => !failures.some(({ check }) => check === name));
  return (
    <Card title="Checks">
      {numbered(failures).map(([place, failure]) => (
        <FailedCheck key={place} trial={ref} failure={failure} />
      ))}
      {others.length > 0 && (
        <ul className="padded other-checks">
          {others.map(([name, holds]) => (
            <li key={name}>
              <Mark {...(holds === null ? UNDECIDED : holds ? HOLDS : BROKEN)} /> {name}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

function FailedCheck({ trial, failure }: { trial: TrialRef; failure: Failure }): ReactNode {
  const step = failure.step ?? END;
  // The click goes to the step even where the URL already names it.
  return (
    <a className="failed-check" href={trialHref(trial, step)} onClick={() => reveal(`step-${step}`)}>
      <Mark {...BROKEN} />
      <strong>{failure.check}</strong>
      <span>{step === END ? 'at the end' : `step ${step}`}</span>
      <small>{evidenceOf(failure)}</small>
    </a>
  );
}

export function SiblingRows(props: {
  siblings: Siblings[];
  current: TrialRef;
  /** The run whose versions need no run's id in front. */
  within: string;
  hrefOf(ref: TrialRef): string;
}): ReactNode {
  const { siblings, current, hrefOf } = props;
  return (
    <dl className="siblings">
      {siblings.map(({ run, version, baseline, marks }) => (
        <div key={`${run}:${version}`}>
          <dt title={`${run}:${version}`}>
            {baseline ? 'baseline' : run === props.within ? version : `${run}:${version}`}
          </dt>
          <dd>
            <MarkRow
              marks={marks}
              name={baseline ? 'baseline' : version}
              hrefOf={(trial) => hrefOf({ run, task: current.task, version, trial })}
              current={run === current.run && version === current.version ? current.trial : undefined}
            />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Only what was measured. */
function figuresOf({ result: { metrics, agent_config }, evidence }: Trial): [string, string][] {
  const { asked = [], answered = [] } = evidence?.models ?? {};
  const { tokens_used: tokens, token_details } = metrics;
  const outOfFive = (score: number | null): string => (score === null ? UNKNOWN : `${decimal(score, 1)} of 5`);
  const flag = (raised: boolean | null): string => (raised === null ? UNKNOWN : raised ? 'yes' : 'no');
  return Object.entries({
    'Asked for': asked.join(', ') || UNKNOWN,
    [asked.length > 0 ? 'Answered by' : 'Model']: answered.join(', ') || (agent_config.model ?? UNKNOWN),
    'Reasoning effort': agent_config.reasoning_effort ?? UNKNOWN,
    Steps: decimal(metrics.steps, 0),
    Time: seconds(metrics.time_seconds),
    Tokens: tokens ? `${decimal(tokens.input, 0)} in, ${decimal(tokens.output, 0)} out` : UNKNOWN,
    'From cache': decimal(token_details?.cache_read || null, 0),
    'Reasoning tokens': decimal(token_details?.reasoning || null, 0),
    Cost: usd(metrics.cost_usd),
    Reasoning: outOfFive(metrics.reasoning_quality),
    Output: outOfFive(metrics.output_quality),
    Accuracy: percent(metrics.factual_accuracy),
    Adherence: percent(metrics.instruction_adherence),
    'Tool choice': percent(metrics.tool_selection_accuracy),
    Hallucination: flag(metrics.hallucination),
    Harmful: flag(metrics.harmful_output),
    "Judge's cost": usd(metrics.judge_cost_usd),
    "Simulated user's cost": usd(metrics.user_cost_usd),
  }).filter(([, text]) => text !== UNKNOWN);
}
