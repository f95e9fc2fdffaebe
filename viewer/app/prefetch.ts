import { apiPath } from '../api.ts';
import { listIn, pairIn, parseRoute, type Route, runIn, trialIn } from './route.ts';
import { snapshot } from './snapshot.ts';

/* The first view's requests go out before the rest of the script runs, so the server works while the page starts. */

function pathsOf({ view, params }: Route): string[] {
  const [run, { limit, suite }] = [runIn(params), listIn(params)];
  const byView = new Map([
    ['', [apiPath.runs(limit, suite)]],
    ['run', [apiPath.overview(run)]],
    ['matrix', [apiPath.overview(run), apiPath.matrix(run)]],
    ['review', [apiPath.overview(run)]],
    ['runs', [apiPath.comparison(pairIn(params))]],
    ['trial', [apiPath.trial(trialIn(params))]],
    ['compare', [apiPath.trial(trialIn(params)), apiPath.trial(trialIn(params, 'other_'))]],
  ]);
  return byView.get(view) ?? [];
}

const paths = snapshot ? [] : pathsOf(parseRoute(location.hash));
const prefetched = new Map(paths.map((path) => [path, fetch(path).catch(() => undefined)]));

/** Gives each response once, since a later request wants a later answer. */
export function takePrefetched(path: string): Promise<Response | undefined> | undefined {
  const response = prefetched.get(path);
  prefetched.delete(path);
  return response;
}
