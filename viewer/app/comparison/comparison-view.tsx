import { type ReactNode, useEffect } from 'react';
import { comparisonLead } from '../../../core/report/comparison-words.ts';
import { findingsToShow } from '../../../core/report/verdict.ts';
import type { ComparedSide, RunComparison, RunPair } from '../../api.ts';
import { useComparison } from '../data.ts';
import { FilteredMatrix } from '../matrix/filtered-matrix.tsx';
import { comparisonHref, href } from '../route.ts';
import { suiteCrumb } from '../run/run-page.tsx';
import { Lead, VerdictCard } from '../run/verdicts.tsx';
import { snapshot } from '../snapshot.ts';
import { Commit, When } from '../ui/badges.tsx';
import { Loaded } from '../ui/notice.tsx';
import { Page, reveal } from '../ui/page.tsx';
import { SeriesName } from '../ui/series.tsx';
import { Differences } from './differences.tsx';

export function ComparisonView({ pair, params }: { pair: RunPair; params: URLSearchParams }): ReactNode {
  const loading = useComparison(pair);
  return (
    <Page title="Two runs" trail={[...suiteCrumb(loading.data?.candidate.suite), { label: 'Two runs' }]}>
      <Loaded what="the comparison" from={loading}>
        {(loaded) => <Compared compared={loaded} pair={pair} params={params} />}
      </Loaded>
    </Page>
  );
}

function Compared(props: { compared: RunComparison; pair: RunPair; params: URLSearchParams }): ReactNode {
  const { compared, pair, params } = props;
  const { comparison, base, candidate, matrix } = compared;
  const named = { base: `${base.run_id}:${base.version}`, candidate: `${candidate.run_id}:${candidate.version}` };
  const awaited = comparison.unfinished !== undefined;
  const verdict = awaited ? 'awaited' : comparison.verdict;
  const filter = params.get('finding') ?? params.get('show');
  useEffect(() => {
    if (filter !== null) reveal('tasks');
  }, [filter]);
  return (
    <>
      <div className="heading">
        <h1>Two runs of {candidate.suite}</h1>
        {!snapshot && (
          <a className="button" href={comparisonHref({ base: named.candidate, candidate: named.base })}>
            Swap sides
          </a>
        )}
      </div>
      <Lead verdict={verdict} text={comparisonLead(comparison)} />
      <div className="card halves">
        <Side series={0} title="Base" side={base} hrefOf={(other) => comparisonHref({ ...named, base: other })} />
        <Side
          series={1}
          title="Candidate"
          side={candidate}
          hrefOf={(other) => comparisonHref({ ...named, candidate: other })}
        />
      </div>
      <VerdictCard
        run={candidate.run_id}
        title={`${named.candidate} against ${named.base}${awaited ? ', so far' : ''}`}
        verdict={verdict}
        findings={findingsToShow(comparison.findings, awaited)}
        comparisons={[comparison]}
        brokeHref={href('runs', { ...pair, show: 'broke' })}
        tasksHref={(each) => href('runs', { ...pair, finding: comparison.findings.indexOf(each) })}
      />
      <Differences differences={comparison.differences} />
      <FilteredMatrix params={params} matrix={matrix} findings={comparison.findings} />
    </>
  );
}

function Side(props: {
  series: number;
  title: string;
  side: ComparedSide;
  hrefOf(reference: string): string;
}): ReactNode {
  const { run_id, version, version_names, created_at, git } = props.side;
  return (
    <section aria-label={props.title} className="side">
      <h2>
        <SeriesName series={props.series} name={props.title} />
      </h2>
      <div className="heading">
        <a className="mono" href={href('run', { run: run_id })}>
          {run_id}
        </a>
        {snapshot || version_names.length === 1 ? (
          <bdi>{version}</bdi>
        ) : (
          <span>
            <select
              aria-label={`${props.title} version`}
              value={version}
              onChange={({ target }) => location.assign(props.hrefOf(`${run_id}:${target.value}`))}
            >
              {version_names.map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          </span>
        )}
      </div>
      <p className="muted">
        <When at={created_at} /> <Commit git={git} />
      </p>
    </section>
  );
}
