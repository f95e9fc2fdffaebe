import useSWR from 'swr';
import { traceCommand } from '../../core/util/format.ts';
import { apiPath, type Matrix, type Overview, type RunList, type Snapshot, type Trial, type TrialRef } from '../api.ts';

/** Null where a server is behind the page. */
export const snapshot: Snapshot | null = JSON.parse(document.getElementById('snapshot')?.textContent ?? 'null');

export interface Loading<T> {
  data: T | undefined;
  error: Error | undefined;
}

const POLL_MS = { live: 1_000, idle: 5_000, never: 0 };
type Pace = keyof typeof POLL_MS;

async function ask<T>(path: string): Promise<T> {
  const response = await fetch(path).catch(() => {
    throw new Error('The viewer does not answer. Start it again with `passk view`.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** `absent` is what to say where a file lacks the answer. */
function useAnswer<T>(path: string, paceOf: (data: T) => Pace, absent: string): Loading<T> {
  const { data, error } = useSWR<T, Error>(snapshot ? null : path, ask, {
    refreshInterval: (latest) => POLL_MS[latest ? paceOf(latest) : 'never'],
    dedupingInterval: 200,
    errorRetryInterval: POLL_MS.live,
    revalidateOnFocus: false,
    compare: Object.is,
  });
  if (!snapshot) return { data, error };
  const held = snapshot.answers[path] as T | undefined;
  return { data: held, error: held ? undefined : new Error(absent) };
}

const ONE_RUN = 'This file holds one run. `passk view` shows them all.';

const paceOfList = ({ runs }: RunList): Pace =>
  runs.some(({ summary, error }) => (summary ? summary.status === 'running' : !error)) ? 'live' : 'idle';
const paceOfRun = ({ status }: Pick<Matrix, 'status'>): Pace =>
  status === 'complete' ? 'never' : status === 'running' ? 'live' : 'idle';
const paceOfOverview = ({ report }: Overview): Pace => paceOfRun(report);
const paceOfTrial = ({ result }: Trial): Pace => (result.grading.pass === null ? 'live' : 'never');

export const useRunList = (limit: number): Loading<RunList> => useAnswer(apiPath.runs(limit), paceOfList, ONE_RUN);
export const useOverview = (run: string): Loading<Overview> =>
  useAnswer(apiPath.overview(run), paceOfOverview, ONE_RUN);
export const useMatrix = (run: string): Loading<Matrix> => useAnswer<Matrix>(apiPath.matrix(run), paceOfRun, ONE_RUN);

export function useTrial(ref: TrialRef): Loading<Trial> {
  const command = traceCommand({ run_id: ref.run, version: ref.version }, ref.task, ref.trial);
  return useAnswer(apiPath.trial(ref), paceOfTrial, `This trial is not in the file. To see it, run \`${command}\`.`);
}
