import type { ReactNode } from 'react';
import { decimal, percent, UNKNOWN, usd } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import { type ListedRun, RUNS_PER_PAGE, type RunList } from '../../api.ts';
import { useRunList } from '../data.ts';
import { amendRoute, href } from '../route.ts';
import { RunStatus, Standing, TrialBar, When } from '../ui/badges.tsx';
import { Loaded, Notice } from '../ui/notice.tsx';
import { Card, Page } from '../ui/page.tsx';
import { Trends } from './trends.tsx';

const VERSIONS_SHOWN = 3;

export function RunsView({ params }: { params: URLSearchParams }): ReactNode {
  const limit = Number(params.get('limit') ?? RUNS_PER_PAGE);
  const suite = params.get('suite');
  return (
    <Page title="Runs" trail={[{ label: suite ?? 'Runs' }]}>
      <Loaded what="the runs" from={useRunList(limit)}>
        {(list) =>
          list.total === 0 ? (
            <Notice title="No runs yet" text="Start one with `passk run SUITE`. `passk init` writes a suite to try." />
          ) : (
            <Runs list={list} suite={suite} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Runs({ list: { runs, total }, suite }: { list: RunList; suite: string | null }): ReactNode {
  const suites = [...new Set([...runs.flatMap(({ summary }) => summary?.suite ?? []), ...(suite ? [suite] : [])])];
  const ofSuite = (name: string | undefined): ListedRun[] => runs.filter(({ summary }) => summary?.suite === name);
  const charted = suite ?? suites[0];
  const shown = suite ? ofSuite(suite) : runs;
  return (
    <>
      <div className="heading">
        <h1>Runs</h1>
        <select aria-label="Suite" value={suite ?? ''} onChange={({ target }) => amendRoute({ suite: target.value })}>
          <option value="">All suites</option>
          {suites.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      {charted !== undefined && <Trends suite={charted} runs={ofSuite(charted)} />}
      <Card title="Newest first" hint={`${decimal(shown.length, 0)} of ${count(total, 'run')}`}>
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
              {shown.map((run) => (
                <RunRow key={run.run_id} run={run} />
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

function RunRow({ run: { run_id, summary, error } }: { run: ListedRun }): ReactNode {
  const link = (
    <th scope="row">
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
  const { trials, versions } = summary;
  return (
    <tr>
      {link}
      <td>
        {summary.suite} {summary.kind !== 'run' && <span className="muted">{summary.kind}</span>}
      </td>
      <td className="muted">
        <When at={summary.created_at} />
      </td>
      <td>{summary.verdict ? <Standing of={summary.verdict} /> : <span className="muted">{UNKNOWN}</span>}</td>
      <td>
        <RunStatus status={summary.status} />
      </td>
      <td>
        <TrialBar trials={trials} /> {decimal(trials.passed, 0)}
        <span className="muted">/{decimal(trials.planned, 0)}</span>
      </td>
      <td className="reliabilities">
        {versions.slice(0, VERSIONS_SHOWN).map(({ name, reliability }) => (
          <span key={name}>
            <bdi className="muted">{name}</bdi> {percent(reliability)}
          </span>
        ))}
        {versions.length > VERSIONS_SHOWN && <span className="muted">+{versions.length - VERSIONS_SHOWN}</span>}
      </td>
      <td className="number">{usd(summary.spent_usd)}</td>
    </tr>
  );
}
