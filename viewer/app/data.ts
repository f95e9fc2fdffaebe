import { useEffect, useMemo, useRef, useState } from 'react';
import useSWR, { mutate } from 'swr';
import { traceCommand } from '../../core/util/format.ts';
import {
  apiPath,
  type Matrix,
  type Overview,
  type Reason,
  type Review,
  type ReviewOutcome,
  type RunComparison,
  type RunList,
  type RunPair,
  type Trial,
  type TrialRef,
} from '../api.ts';
import { takePrefetched } from './prefetch.ts';
import { snapshot } from './snapshot.ts';

export interface Loading<T> {
  data: T | undefined;
  error: Error | undefined;
}

const POLL_MS = { reading: 250, live: 1_000, idle: 5_000, never: 0 };
type Pace = keyof typeof POLL_MS;

async function ask<T>(path: string, request?: RequestInit): Promise<T> {
  const response = await (takePrefetched(path) ?? fetch(path, request).catch(() => undefined));
  if (!response) throw new Error('The viewer does not answer. Start it again with `passk view`.');
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export async function write(path: string, body: unknown): Promise<void> {
  const headers = { 'content-type': 'application/json' };
  // Under the page's own policy on referrers, some browsers would send a null Origin.
  await ask(path, { method: 'POST', headers, body: JSON.stringify(body), referrerPolicy: 'same-origin' });
}

/** Runs one write at a time, and keeps why the last one failed. */
export function useAction(): { act(action: () => Promise<void>): void; busy: boolean; error: Error | undefined } {
  const [{ busy, error }, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  function act(action: () => Promise<void>): void {
    if (busy) return;
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (failure: Error) => setState({ busy: false, error: failure }),
    );
  }
  return { act, busy, error };
}

/** `absent` is what to say where a file lacks the answer. Nothing is asked while `path` is null. */
function useAnswer<T>(path: string | null, paceOf: (data: T) => Pace, absent: string): Loading<T> {
  const { data, error } = useSWR<T, Error>(snapshot ? null : path, (key: string) => ask<T>(key), {
    refreshInterval: (latest) => POLL_MS[latest ? paceOf(latest) : 'never'],
    dedupingInterval: 200,
    // By default the waits would double, and a warning would outlast its outage by minutes.
    onErrorRetry: (_error, _key, _config, revalidate, options) => setTimeout(revalidate, POLL_MS.idle, options),
    revalidateOnFocus: false,
    compare: Object.is,
  });
  if (!snapshot || path === null) return { data, error };
  const held = snapshot.answers[path] as T | undefined;
  return { data: held, error: held ? undefined : new Error(absent) };
}

const NOT_HERE = 'It is not in this file. `passk view` shows all that is stored.';

const never = (): Pace => 'never';
const paceOfList = ({ runs, unread }: RunList): Pace =>
  unread > 0 ? 'reading' : runs.some(({ summary }) => summary?.status === 'running') ? 'live' : 'idle';
const paceOfRun = ({ status }: Pick<Matrix, 'status'>): Pace =>
  status === 'complete' ? 'never' : status === 'running' ? 'live' : 'idle';
const paceOfOverview = ({ report }: Overview): Pace => paceOfRun(report);
const paceOfComparison = ({ matrix }: RunComparison): Pace => paceOfRun(matrix);
const paceOfTrial = ({ result }: Trial): Pace => (result.grading.pass === null ? 'live' : 'never');

export const useRunList = (limit: number, suite: string): Loading<RunList> =>
  useAnswer(apiPath.runs(limit, suite), paceOfList, NOT_HERE);
export const useOverview = (run: string): Loading<Overview> =>
  useAnswer(apiPath.overview(run), paceOfOverview, NOT_HERE);
export const useMatrix = (run: string): Loading<Matrix> => useAnswer<Matrix>(apiPath.matrix(run), paceOfRun, NOT_HERE);
export const useComparison = (pair: RunPair): Loading<RunComparison> =>
  useAnswer(apiPath.comparison(pair), paceOfComparison, NOT_HERE);
export const useReview = (run: string): Loading<Review> => useAnswer<Review>(apiPath.review(run), never, NOT_HERE);
export const useReviewOutcome = (run: string): Loading<ReviewOutcome> =>
  useAnswer<ReviewOutcome>(apiPath.calibration(run), never, NOT_HERE);

/** Those of the one or two runs in a matrix. They can be large, so they are read only once they are `wanted`. */
export function useReasons(matrix: Matrix, wanted: boolean): Loading<Reason[]> {
  const [one, other] = new Set(matrix.columns.map(({ run }) => apiPath.reasons(run)));
  const first = useAnswer<Reason[]>((wanted && one) || null, never, NOT_HERE);
  const second = useAnswer<Reason[]>((wanted && other) || null, never, NOT_HERE);
  // They are read again whenever the matrix is, so that a search never lacks a failure that the matrix shows.
  const searched = useRef(matrix);
  useEffect(() => {
    if (searched.current !== matrix) void mutate((key) => key === one || key === other);
    searched.current = matrix;
  }, [matrix, one, other]);
  const data = useMemo(
    () => (other ? second.data && first.data?.concat(second.data) : first.data),
    [other, first.data, second.data],
  );
  return { data, error: first.error ?? second.error };
}

export function useTrial(ref: TrialRef): Loading<Trial> {
  const command = traceCommand({ run_id: ref.run, version: ref.version }, ref.task, ref.trial);
  return useAnswer(apiPath.trial(ref), paceOfTrial, `This trial is not in the file. To see it, run \`${command}\`.`);
}
