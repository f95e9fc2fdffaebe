import type { ReactNode } from 'react';
import { trialsInWords } from '../../../core/report/words.ts';
import type { Overview } from '../../api.ts';
import { snapshot, useOverview } from '../data.ts';
import { href } from '../route.ts';
import { RunStatus, When } from '../ui/badges.tsx';
import { useKeys } from '../ui/keys.ts';
import { Loaded } from '../ui/notice.tsx';
import { type Crumb, Page } from '../ui/page.tsx';

const TABS = { run: 'Overview', matrix: 'Matrix' };

export function suiteCrumb(suite: string | undefined): Crumb[] {
  return suite === undefined || snapshot ? [] : [{ label: suite, to: href('', { suite }) }];
}

export function useRunKeys(run: string): void {
  useKeys({ o: () => location.assign(href('run', { run })), m: () => location.assign(href('matrix', { run })) });
}

/** The frame around a run's overview and its matrix. */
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
                <When at={loaded.report.created_at} /> · {trialsInWords(loaded.report)}
              </span>
              <nav className="tabs" aria-label="Views of the run">
                {Object.entries(TABS).map(([tab, label]) => (
                  <a key={tab} href={href(tab, { run })} aria-current={tab === props.tab ? 'page' : undefined}>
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
