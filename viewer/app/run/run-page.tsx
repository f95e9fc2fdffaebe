import type { ReactNode } from 'react';
import { trialsInWords } from '../../../core/report/words.ts';
import type { Overview } from '../../api.ts';
import { useOverview } from '../data.ts';
import { href, matrixHref } from '../route.ts';
import { snapshot } from '../snapshot.ts';
import { Commit, RunStatus, When } from '../ui/badges.tsx';
import { useKeys } from '../ui/keys.ts';
import { Loaded } from '../ui/notice.tsx';
import { type Crumb, Page } from '../ui/page.tsx';

const TABS = { run: 'Overview', matrix: 'Matrix', review: 'Review' };

export function suiteCrumb(suite: string | undefined): Crumb[] {
  return suite === undefined || snapshot ? [] : [{ label: suite, to: href('', { suite }) }];
}

export function useRunKeys(run: string): void {
  useKeys({ o: () => location.assign(href('run', { run })), m: () => location.assign(matrixHref(run)) });
}

/** A review needs a judge to measure, and a server to keep the labels. */
const tabsOf = ({ report }: Overview): [string, string][] =>
  Object.entries(TABS).filter(([tab]) => tab !== 'review' || (report.judge && !snapshot));

/** The frame around the views of one run. */
export function RunPage(props: { run: string; tab: keyof typeof TABS; children(run: Overview): ReactNode }): ReactNode {
  const overview = useOverview(props.run);
  const run = overview.data?.report.run_id ?? props.run;
  useRunKeys(run);
  return (
    <Page title={`${TABS[props.tab]} · ${run}`} trail={[...suiteCrumb(overview.data?.report.suite), { label: run }]}>
      <Loaded what="the run" from={overview}>
        {(loaded) => (
          <>
            <div className="heading">
              <h1>{loaded.report.suite}</h1>
              <RunStatus status={loaded.report.status} />
              <span className="muted">
                <When at={loaded.report.created_at} /> · {trialsInWords(loaded.report)}{' '}
                <Commit git={loaded.report.git} />
              </span>
              <nav className="tabs" aria-label="Views of the run">
                {tabsOf(loaded).map(([tab, label]) => (
                  <a
                    key={tab}
                    href={tab === 'matrix' ? matrixHref(run) : href(tab, { run })}
                    aria-current={tab === props.tab ? 'page' : undefined}
                  >
                    {label}
                  </a>
                ))}
              </nav>
            </div>
            {props.children(loaded)}
          </>
        )}
      </Loaded>
    </Page>
  );
}
