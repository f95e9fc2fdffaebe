import { type ReactNode, useMemo } from 'react';
import { ComparisonView } from './comparison/comparison-view.tsx';
import { MatrixView } from './matrix/matrix-view.tsx';
import { ReviewView } from './review/review-view.tsx';
import { pairIn, type Route, runIn, trialIn, useRoute } from './route.ts';
import { RunView } from './run/run-view.tsx';
import { RunsView } from './runs/runs-view.tsx';
import { snapshot } from './snapshot.ts';
import { CompareView } from './trial/compare-view.tsx';
import { TrialView } from './trial/trial-view.tsx';
import { Notice } from './ui/notice.tsx';
import { Page } from './ui/page.tsx';

export function App(): ReactNode {
  const route = useRoute();
  return viewOf(useMemo(() => withDefaults(route), [route]));
}

/** A file has no list of runs, and its own run or comparison stands wherever the URL names none. */
function withDefaults(route: Route): Route {
  if (!snapshot) return route;
  const params = new URLSearchParams({ ...snapshot.home, ...Object.fromEntries(route.params) });
  return { view: route.view || ('run' in snapshot.home ? 'run' : 'runs'), params };
}

/** The keys give each subject a fresh page, which starts at its top. */
function viewOf({ view, params }: Route): ReactNode {
  const run = runIn(params);
  const pair = pairIn(params);
  const trial = trialIn(params);
  switch (view) {
    case '':
      return <RunsView params={params} />;
    case 'run':
      return <RunView key={run} run={run} />;
    case 'runs':
      return <ComparisonView key={JSON.stringify(pair)} pair={pair} params={params} />;
    case 'review':
      return <ReviewView key={run} run={run} at={params.get('at')} />;
    case 'matrix':
      return <MatrixView key={run} run={run} params={params} />;
    case 'trial':
      return <TrialView key={JSON.stringify(trial)} trial={trial} step={params.get('step')} />;
    case 'compare':
      return <CompareView key={String(params)} left={trial} right={trialIn(params, 'other_')} />;
    default:
      return (
        <Page title="No such view" trail={[]}>
          <Notice title="There is no such view" text="Check the address, or start again from passk at the top left." />
        </Page>
      );
  }
}
