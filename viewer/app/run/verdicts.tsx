import type { ReactNode } from 'react';
import { comparisonDetails } from '../../../core/report/comparison-words.ts';
import type { Comparison, Finding, Gate, Report, Verdict } from '../../../core/report/types.ts';
import { href, trialHref } from '../route.ts';
import { Standing, toneOf } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { numbered } from '../ui/page.tsx';

const TASKS_SHOWN = 3;

/** The gate, then each further version against the first. */
export function Verdicts({ report }: { report: Report }): ReactNode {
  const { gate, comparisons, trials } = report;
  if (trials.passed + trials.failed === 0) return null;
  return (
    <>
      {gate && <VerdictCard report={report} {...gate} title={gateTitle(gate)} />}
      {comparisons.map((comparison) => (
        <VerdictCard
          key={comparison.candidate.version}
          report={report}
          {...comparison}
          comparisons={[comparison]}
          title={`${comparison.candidate.version} against ${comparison.base.version}`}
          aside="A comparison of versions: it does not set the exit status"
          folded={gate !== null || comparisons.length > 2}
        />
      ))}
      {!gate && comparisons.length === 0 && report.kind !== 'ingest' && (
        <p className="callout grey">
          <span>
            No verdict: there is no baseline to hold this run to. Pin one for later runs with{' '}
            <code>passk baseline pin {report.run_id} --suite SUITE</code>.
          </span>
        </p>
      )}
    </>
  );
}

function gateTitle({ baseline, strict }: Gate): string {
  const gate = strict ? 'The strict gate' : 'The gate';
  return baseline
    ? `${gate}, against the baseline ${baseline.run_id}:${baseline.version}`
    : `${gate}, with no baseline`;
}

interface VerdictProps {
  report: Report;
  title: string;
  verdict: Verdict;
  findings: Finding[];
  comparisons: Comparison[];
  aside?: string;
  folded?: boolean;
}

function VerdictCard({ report, title, verdict, findings, comparisons, aside, folded }: VerdictProps): ReactNode {
  const several = comparisons.length !== 1 && report.version_names.length > 1;
  return (
    <details className={`card verdict ${toneOf(verdict)}`} open={!folded}>
      <summary>
        <Standing of={verdict} />
        <h2>
          {title}
          {report.status === 'running' && ', so far'}
        </h2>
        <span className="aside muted">{aside}</span>
      </summary>
      <ul className="findings" aria-label="Findings">
        {findings.length === 0 && <li className="muted">No finding: no rule was broken.</li>}
        {numbered(findings).map(([place, finding]) => (
          <FindingRow key={place} run={report.run_id} finding={finding} named={several} />
        ))}
      </ul>
      {comparisons.map((comparison) => (
        <dl key={comparison.candidate.version} className="comparison">
          {comparisonDetails(comparison).map(([label, text]) => (
            <div key={label}>
              <dt>{several ? `${comparison.candidate.version}: ${label}` : label}</dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      ))}
    </details>
  );
}

function FindingRow({ run, finding, named }: { run: string; finding: Finding; named: boolean }): ReactNode {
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
            <a key={id} href={href('matrix', { run, search: id })}>
              {id}
            </a>
          ))}
          {more > 0 && <span>and {more.toLocaleString('en-US')} more</span>}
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
