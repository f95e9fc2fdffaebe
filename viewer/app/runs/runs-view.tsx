import type { ReactNode } from 'react';
import { rateInWords } from '../../../core/report/words.ts';
import { decimal, UNKNOWN, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import type { ListedRun, RunList } from '../../api.ts';
import { useRunList } from '../data.ts';
import { amendRoute, comparisonHref, href, listIn } from '../route.ts';
import { Commit, RunStatus, Standing, TrialBar, When } from '../ui/badges.tsx';
import { Loaded, Notice } from '../ui/notice.tsx';
import { Card, Page } from '../ui/page.tsx';
import { Trends } from './trends.tsx';

const VERSIONS_SHOWN = 3;

export function RunsView({ params }: { params: URLSearchParams }): ReactNode {
  const { limit, suite } = listIn(params);
  return (
    <Page title="Runs" trail={[{ label: suite || 'Runs' }]}>
      <Loaded what="the runs" from={useRunList(limit, suite)}>
        {(list) =>
          list.total === 0 && !suite ? (
            <Notice title="No runs yet" text="Start one with `passk run SUITE`. `passk init` writes a suite to try." />
          ) : (
            <Runs list={list} suite={suite} params={params} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Runs({ list, suite, params }: { list: RunList; suite: string; params: URLSearchParams }): ReactNode {
  const { runs, total, suites, trend, unread } = list;
  const picked = params.get('picked')?.split(',') ?? [];
  const toggle = (id: string): void => {
    const next = picked.includes(id) ? picked.filter((other) => other !== id) : [...picked.slice(-1), id];
    amendRoute({ picked: next.join(',') });
  };
  const [candidate, base] = runs.map(({ run_id }) => run_id).filter((id) => picked.includes(id));
  const hint = (
    <span className="heading">
      {decimal(runs.length, 0)} of {count(total, 'run')}.
      {base && candidate ? (
        <a className="button compare-runs" href={comparisonHref({ base, candidate })}>
          Compare the two runs
        </a>
      ) : (
        ' Tick two to compare them'
      )}
    </span>
  );
  return (
    <>
      <div className="heading">
        <h1>Runs</h1>
        <select
          aria-label="Suite"
          value={suite}
          onChange={({ target }) => amendRoute({ suite: target.value, scope: null })}
        >
          <option value="">All suites</option>
          {[...new Set([...suites, suite])].filter(Boolean).map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </div>
      {trend && <Trends trend={trend} unread={unread} chosen={params.get('scope')} />}
      <Card title="Newest first" hint={hint}>
        <div className="scrolls">
          <table className="runs">
            <thead>
              <tr>
                <th>Run</th>
                <th>Suite</th>
                <th>Started</th>
                <th>Gate</th>
                <th>Status</th>
                <th>Trials passed</th>
                <th>Reliability</th>
                <th className="number">Spent</th>
              </tr>
            </thead>
            <tbody>
              {runs.map((run) => (
                <RunRow key={run.run_id} run={run} picked={picked.includes(run.run_id)} onPick={toggle} />
              ))}
            </tbody>
          </table>
        </div>
      </Card>
      {runs.length < total && (
        <button type="button" className="button" onClick={() => amendRoute({ limit: runs.length * 2 })}>
          Show older runs
        </button>
      )}
    </>
  );
}

function RunRow({ run, picked, onPick }: { run: ListedRun; picked: boolean; onPick(id: string): void }): ReactNode {
  const { run_id, summary, error } = run;
  const link = (
    <th scope="row">
      <input type="checkbox" aria-label={`Pick ${run_id}`} checked={picked} onChange={() => onPick(run_id)} />
      <a className="mono" href={href('run', { run: run_id })}>
        {run_id}
      </a>
    </th>
  );
  if (!summary) {
    return (
      <tr>
        {link}
        <td colSpan={7} className="muted">
          {error ?? 'Reading…'}
        </td>
      </tr>
    );
  }
  const { trials, versions, verdict, status } = summary;
  return (
    <tr>
      {link}
      <td>
        {summary.suite} {summary.kind !== 'run' && <span className="muted">{summary.kind}</span>}
        <small>{summary.scope.words}</small>
      </td>
      <td className="muted">
        <When at={summary.created_at} />
        <small>
          <Commit git={summary.git} />
        </small>
      </td>
      <td className={verdict ? undefined : 'blank'}>
        {verdict && verdict !== 'awaited' ? (
          <Standing of={verdict} />
        ) : (
          <span className="muted">{verdict ? 'No verdict yet' : UNKNOWN}</span>
        )}
      </td>
      <td>
        <RunStatus status={status} />
        {status === 'incomplete' && (
          <small>
            Last active <When at={summary.last_active_at} />
          </small>
        )}
      </td>
      <td data-label="Trials passed">
        <TrialBar trials={trials} /> {decimal(trials.passed, 0)}
        <span className="muted">/{decimal(trials.planned - (trials.skipped ?? 0), 0)}</span>
      </td>
      <td className="reliabilities" data-label="Reliability">
        {versions.slice(0, VERSIONS_SHOWN).map(({ name, reliability, upper_bound }) => (
          <span key={name}>
            <bdi className="muted">{name}</bdi> {rateInWords(reliability, upper_bound)}
          </span>
        ))}
        {versions.length > VERSIONS_SHOWN && <span className="muted">+{versions.length - VERSIONS_SHOWN}</span>}
        {status !== 'complete' && trials.passed + trials.failed > 0 && <small>so far</small>}
      </td>
      <td className="number" data-label="Spent">
        {usd(summary.spent_usd)}
      </td>
    </tr>
  );
}
