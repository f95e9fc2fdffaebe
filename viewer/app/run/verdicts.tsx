import type { ReactNode } from 'react';
import { comparisonDetails, headlineOf, leadOf, NO_VERDICT } from '../../../core/report/comparison-words.ts';
import type { Comparison, Finding, Gate, Report, Verdict } from '../../../core/report/types.ts';
import { awaitsVerdict, findingsToShow } from '../../../core/report/verdict.ts';
import { referenceTo } from '../../../core/util/format.ts';
import type { Overview } from '../../api.ts';
import { href, trialHref } from '../route.ts';
import { Badge, Standing, toneOf, When } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { WithCommands } from '../ui/notice.tsx';
import { numbered } from '../ui/page.tsx';

const TASKS_SHOWN = 3;

export function findingsOf({ gate, comparisons }: Report): Finding[] {
  return [...(gate?.findings ?? []), ...comparisons.flatMap(({ findings }) => findings)];
}

function VerdictBadge({ verdict }: { verdict: Verdict | 'awaited' }): ReactNode {
  return verdict === 'awaited' ? <Badge>{NO_VERDICT}</Badge> : <Standing of={verdict} />;
}

export function Lead({ verdict, text }: { verdict: Verdict | 'awaited' | null; text: string }): ReactNode {
  return (
    <p className="lead">
      {verdict && <VerdictBadge verdict={verdict} />} {text}
    </p>
  );
}

/** The sentence that says which side is better. */
export function Summary({ report }: { report: Report }): ReactNode {
  if (!report.summary && !report.gate) return null;
  return <Lead verdict={awaitsVerdict(report) ? 'awaited' : headlineOf(report).verdict} text={leadOf(report) ?? ''} />;
}

/** The gate, then each further version against the first. */
export function Verdicts({ overview }: { overview: Overview }): ReactNode {
  const { report } = overview;
  const { run_id: run, gate, comparisons, trials } = report;
  if (trials.passed + trials.failed === 0) return null;
  const awaited = awaitsVerdict(report);
  const all = findingsOf(report);
  const brokeHref = href('matrix', { run, show: 'broke' });
  const card = ({ verdict, findings }: Gate | Comparison, title: string): Omit<VerdictProps, 'comparisons'> => ({
    run,
    title: awaited ? `${title}, so far` : title,
    verdict: awaited ? 'awaited' : verdict,
    findings: findingsToShow(findings, awaited),
    tasksHref: (finding) => href('matrix', { run, finding: all.indexOf(finding) }),
  });
  return (
    <>
      {gate && (
        <VerdictCard
          {...card(gate, gateTitle(gate))}
          brokeHref={brokeHref}
          comparisons={gate.comparisons}
          named={gate.comparisons.length !== 1 && report.version_names.length > 1}
        />
      )}
      {comparisons.map((comparison) => (
        <VerdictCard
          key={comparison.candidate.version}
          {...card(comparison, `${comparison.candidate.version} against ${comparison.base.version}`)}
          comparisons={[comparison]}
          brokeHref={gate?.baseline ? undefined : brokeHref}
          aside="A comparison of versions: it does not set the exit status"
          folded={gate !== null || comparisons.length > 2}
        />
      ))}
      {!gate && comparisons.length === 0 && report.kind !== 'ingest' && <NoBaseline overview={overview} />}
    </>
  );
}

function NoBaseline({ overview: { report, pin } }: { overview: Overview }): ReactNode {
  const { run_id, status, version_names } = report;
  return (
    <p className="callout grey">
      <span>
        No verdict: this run had no baseline to be held to.{' '}
        {pin && (
          <>
            It was itself pinned as one on <When at={pin.pinned_at} />.
          </>
        )}
        {!pin && status === 'complete' && (
          <>
            To hold later runs to it:{' '}
            <code>passk baseline pin {referenceTo({ run_id, version: version_names[0] ?? '' })} --suite SUITE</code>
          </>
        )}
      </span>
    </p>
  );
}

function gateTitle({ baseline, strict }: Gate): string {
  const gate = strict ? 'The strict gate' : 'The gate';
  return baseline
    ? `${gate}, against the baseline ${baseline.run_id}:${baseline.version}`
    : `${gate}, with no baseline`;
}

interface VerdictProps {
  /** Holds the trials behind the findings. */
  run: string;
  title: string;
  verdict: Verdict | 'awaited';
  findings: Finding[];
  comparisons: Comparison[];
  /** Where all of a finding's tasks are listed. */
  tasksHref(finding: Finding): string;
  /** Where the tasks that broke are listed. */
  brokeHref?: string;
  /** Whether each line says which version it is about. */
  named?: boolean;
  aside?: string;
  folded?: boolean;
}

export function VerdictCard(props: VerdictProps): ReactNode {
  const { title, verdict, findings, comparisons, brokeHref, named, aside, folded } = props;
  return (
    <details className={`card verdict ${verdict === 'awaited' ? 'grey' : toneOf(verdict)}`} open={!folded}>
      <summary>
        <VerdictBadge verdict={verdict} />
        <h2>{title}</h2>
        <span className="aside muted">{aside}</span>
      </summary>
      <ul className="findings" aria-label="Findings">
        {findings.length === 0 && (
          <li className="muted">{verdict === 'awaited' ? 'No finding so far.' : 'No finding: no rule was broken.'}</li>
        )}
        {numbered(findings).map(([place, finding]) => (
          <FindingRow key={place} {...props} finding={finding} />
        ))}
      </ul>
      {comparisons.map((comparison) => (
        <dl key={comparison.candidate.version} className="comparison">
          {comparisonDetails(comparison).map(([label, text]) => (
            <div key={label}>
              <dt>{named ? `${comparison.candidate.version}: ${label}` : label}</dt>
              <dd>{label === 'broke' && brokeHref ? <a href={brokeHref}>{text}</a> : <WithCommands text={text} />}</dd>
            </div>
          ))}
        </dl>
      ))}
    </details>
  );
}

function FindingRow({ run, finding, named, tasksHref }: VerdictProps & { finding: Finding }): ReactNode {
  const { level, message, rule, version, trial, tasks } = finding;
  const [task] = tasks;
  const more = tasks.length - TASKS_SHOWN;
  return (
    <li>
      <Standing of={level} />
      <div>
        <p>
          {named && <strong>{version}: </strong>}
          {message}
        </p>
        <p className="finding-tasks muted">
          <span className="mono">{rule}</span>
          {tasks.slice(0, TASKS_SHOWN).map((id) => (
            <a key={id} href={`${tasksHref(finding)}&${new URLSearchParams({ search: id })}`}>
              {id}
            </a>
          ))}
          {more > 0 && <a href={tasksHref(finding)}>and {more.toLocaleString('en-US')} more</a>}
        </p>
      </div>
      {task !== undefined && trial !== null && (
        <a className="button" href={trialHref({ run, task, version, trial })}>
          See a trial
          <Icon name="arrow" />
        </a>
      )}
    </li>
  );
}
