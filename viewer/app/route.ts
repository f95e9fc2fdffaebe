import { useMemo, useSyncExternalStore } from 'react';
import { RUNS_PER_PAGE, type RunPair, type TrialRef } from '../api.ts';

/* The whole state of a view is in the URL's fragment, so that links work the same in a file as from the server. */

type Fields = Record<string, string | number | null | undefined>;

export interface Route {
  view: string;
  params: URLSearchParams;
}

export function href(view: string, fields: Fields = {}): string {
  const given = Object.entries(fields).flatMap(([name, value]) =>
    (value ?? '') === '' ? [] : [[name, String(value)]],
  );
  return `#/${view}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export const trialHref = (ref: TrialRef, step?: number | string): string => href('trial', { ...ref, step });

export const comparisonHref = (pair: RunPair): string => href('runs', { ...pair });

const lastFilters = new Map<string, URLSearchParams>();

export function rememberMatrix(run: string, params: URLSearchParams): void {
  lastFilters.set(run, params);
}

/** A run's matrix, with the filters that it last had. */
export const matrixHref = (run: string): string =>
  href('matrix', { ...Object.fromEntries(lastFilters.get(run) ?? []), run });

export const pairHref = (left: TrialRef, { run, version, trial }: TrialRef): string =>
  href('compare', { ...left, other_run: run, other_version: version, other_trial: trial });

export const runIn = (params: URLSearchParams): string => params.get('run') ?? 'latest';

export function pairIn(params: URLSearchParams): RunPair {
  return { base: params.get('base') ?? '', candidate: params.get('candidate') ?? '' };
}

export function listIn(params: URLSearchParams): { limit: number; suite: string } {
  return { limit: Number(params.get('limit') ?? RUNS_PER_PAGE), suite: params.get('suite') ?? '' };
}

/** Both sides of a comparison share their task. */
export function trialIn(params: URLSearchParams, prefix: '' | 'other_' = ''): TrialRef {
  const field = (name: string): string => params.get(prefix + name) ?? '';
  return {
    run: field('run'),
    task: params.get('task') ?? '',
    version: field('version'),
    trial: Number(field('trial')),
  };
}

export function parseRoute(hash: string): Route {
  const [, view = '', query = ''] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** Changes the view's fields without adding to the history. */
export function amendRoute(fields: Fields): void {
  const { view, params } = parseRoute(location.hash);
  history.replaceState(null, '', href(view, { ...Object.fromEntries(params), ...fields }));
  dispatchEvent(new Event('hashchange'));
}

function subscribe(onChange: () => void): () => void {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}
