import { openRun } from '../api/open-store.ts';
import type { Report } from '../core/report/types.ts';
import { versionsOf } from '../core/report/words.ts';
import type { Run } from '../core/schemas/run.ts';
import { count } from '../core/util/text.ts';
import { apiPath, statusesIn, type Trial, type TrialRef } from './api.ts';
import { readRunViews } from './data/run-views.ts';
import { createTrialReader, type ReadTrial } from './data/trials.ts';
import { renderPage, scriptSafeJson } from './page.ts';

const MAX_TRACE_MB = 20;
const READS_AT_ONCE = 8;
/** A trace too large for the room left is passed over. After this many, the file counts as full. */
const MAX_PASSED_OVER = 16;

/** A run's views as one self-contained HTML document. */
export async function htmlReport(report: Report): Promise<string> {
  const { store, run } = await openRun(report.run_id);
  const { overview, matrix } = await readRunViews(store, run, report);
  const failing = failingTrials(run, report);
  const wanted = [...trialsBehind(report), ...failing];
  const trials = await trialsThatFit(wanted, createTrialReader(store, 0));
  const inside = failing.filter((ref) => trials.has(apiPath.trial(ref))).length;
  return renderPage({
    run_id: run.run_id,
    contents:
      `This file holds ${inside.toLocaleString('en-US')} of ${count(failing.length, 'failed or errored trial')}, ` +
      `with a passing trial to compare where there is one, up to ${MAX_TRACE_MB} MB of traces.`,
    answers: {
      [apiPath.overview(run.run_id)]: overview,
      [apiPath.matrix(run.run_id)]: matrix,
      ...Object.fromEntries(trials),
    },
  });
}

/** The trials that the overview links to. */
function trialsBehind({ run_id: run, gate, comparisons, versions }: Report): TrialRef[] {
  const findings = [...(gate?.findings ?? []), ...comparisons.flatMap((comparison) => comparison.findings)];
  const modes = Object.entries(versions).flatMap(([version, { failure_modes }]) =>
    failure_modes.map((mode) => ({ ...mode, version })),
  );
  return [...findings, ...modes].flatMap(({ tasks: [task], version, trial }) =>
    task === undefined || trial === null ? [] : { run, task, version, trial },
  );
}

/** Every task's first failure comes before any task's second. In the run's order, a round reads each shard once. */
function failingTrials({ run_id: run, tasks }: Run, report: Report): TrialRef[] {
  const versions = versionsOf(report);
  const rounds: TrialRef[][] = [];
  for (const { task_id: task } of tasks) {
    for (const [version, { by_task }] of versions) {
      const statuses = statusesIn(by_task[task]?.marks ?? '');
      const failing = statuses.flatMap((status, trial) => (status === 'failed' || status === 'errored' ? trial : []));
      for (const [round, trial] of failing.entries()) {
        rounds[round] ??= [];
        rounds[round].push({ run, task, version, trial });
      }
    }
  }
  return rounds.flat();
}

/** By `apiPath`. */
async function trialsThatFit(wanted: TrialRef[], readTrial: ReadTrial): Promise<Map<string, Trial>> {
  const kept = new Map<string, Trial>();
  let room = MAX_TRACE_MB * 1e6;
  let passedOver = 0;

  async function withCounterpart(ref: TrialRef): Promise<Trial[]> {
    const trial = await readTrial(ref);
    const { counterpart } = trial;
    return counterpart && !kept.has(apiPath.trial(counterpart)) ? [trial, await readTrial(counterpart)] : [trial];
  }

  for (let start = 0; start < wanted.length && passedOver < MAX_PASSED_OVER; start += READS_AT_ONCE) {
    const batch = await Promise.all(wanted.slice(start, start + READS_AT_ONCE).map(withCounterpart));
    for (const trial of batch.flat()) {
      const path = apiPath.trial(trial.ref);
      const bytes = kept.has(path) ? 0 : Buffer.byteLength(scriptSafeJson(trial));
      if (bytes > room) passedOver++;
      else {
        room -= bytes;
        kept.set(path, trial);
      }
    }
  }
  return kept;
}
