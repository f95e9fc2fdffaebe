import { z } from 'zod';
import { buildReport, type ReportInputs } from '../report/build-report.ts';
import { failureModesIn, type TaskTally } from '../report/tally.ts';
import type { Report, TaskFigures } from '../report/types.ts';
import { isObject } from '../schemas/json.ts';
import { keys } from '../store/keys.ts';
import type { Store } from '../store/store.ts';

/** Raise this in each release that changes a report's fields or how a figure or a verdict is worked out. */
const REVISION = 1;

export type TaskOutcome = Pick<TaskFigures, 'marks' | 'failure_modes' | 'first_failure' | 'first_error'>;

/** What the viewer needs of a report. The figures of each task and tag, which are most of its size, are left out. */
export interface Digest {
  /** With `by_task` and `by_tag` emptied. */
  report: Report;
  /** By version, then by task. */
  outcomes: Record<string, Record<string, TaskOutcome>>;
}

const mapValues = <From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));

function outcomeOf({ marks, failure_modes, first_failure, first_error }: TaskFigures): TaskOutcome {
  return { marks, failure_modes, first_failure, first_error };
}

export function digestOf(report: Report): Digest {
  const versions = mapValues(report.versions, (version) => ({ ...version, by_task: {}, by_tag: {} }));
  return {
    report: { ...report, versions },
    outcomes: mapValues(report.versions, ({ by_task }) => mapValues(by_task, outcomeOf)),
  };
}

export function outcomeIn(tally: TaskTally): TaskOutcome {
  const { marks, firstFailure: first_failure, firstError: first_error } = tally;
  return { marks: marks.join(''), failure_modes: failureModesIn(tally), first_failure, first_error };
}

/** The same as `digestOf(buildReport(inputs))`, without working out what that would drop. */
export function buildDigest(inputs: ReportInputs): Digest {
  const outcomes = mapValues(Object.fromEntries(inputs.tally.versions), ({ tasks }) =>
    Object.fromEntries(Array.from(tasks, ([id, tally]) => [id, outcomeIn(tally)])),
  );
  return { report: buildReport({ ...inputs, brief: true }), outcomes };
}

/** Only a complete run's is stored, since its results never change. */
export async function storeDigest(store: Store, report: Report): Promise<void> {
  if (report.status !== 'complete') return;
  await store.documents.put(keys.digest(report.run_id), { format: 1, revision: REVISION, ...digestOf(report) });
}

/** Undefined too where another release stored it. */
export async function findDigest(store: Store, runId: string): Promise<Digest | undefined> {
  const schema = z.custom<Digest & { revision: number }>(isObject);
  const stored = await store.documents.get(keys.digest(runId), schema, { plainNumbers: true });
  return stored?.revision === REVISION ? stored : undefined;
}
