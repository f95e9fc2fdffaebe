import type { ComparedRuns } from '../api/compare.ts';
import { openRun } from '../api/open-store.ts';
import type { Finding, Report } from '../core/report/types.ts';
import type { Run } from '../core/schemas/run.ts';
import type { Store } from '../core/store/store.ts';
import { count } from '../core/util/text.ts';
import { apiPath, type Matrix, type Snapshot, statusesIn, type Trial, type TrialRef } from './api.ts';
import { comparisonView } from './data/comparison.ts';
import { type RunViews, readRunViews } from './data/run-views.ts';
import { createTrialReader, type ReadTrial } from './data/trials.ts';
import { renderPage, scriptSafeJson } from './page.ts';
import { telltalePair } from './telltale-pair.ts';

const MAX_TRACE_MB = 20;
const READS_AT_ONCE = 8;
/** A trace too large for the room left is passed over. After this many, the file counts as full. */
const MAX_PASSED_OVER = 16;

/** A run's views as one self-contained HTML document. */
export async function htmlReport(report: Report): Promise<string> {
  const { store, run } = await openRun(report.run_id);
  const views = await readRunViews(store, run, await store.runs.getControl(run.run_id), report);
  const wanted = [...trialsBehind(report), ...views.overview.errors.flatMap(({ example }) => example ?? [])];
  const page = { home: { run: run.run_id }, answers: await answersOf(run, views) };
  return withTrials(store, page, wanted, failingTrials(run, views.matrix()));
}

/** A comparison as one document, which holds both of its runs too. */
export async function htmlComparison(store: Store, compared: ComparedRuns): Promise<string> {
  const view = comparisonView(compared);
  const { matrix, comparison } = view;
  const [base = '', candidate = ''] = matrix.columns.map(({ label }) => label);
  const answers = { [apiPath.comparison({ base, candidate })]: view };
  for (const { run } of [compared.base, compared.candidate]) {
    const views = await readRunViews(store, run, await store.runs.getControl(run.run_id));
    Object.assign(answers, await answersOf(run, views));
  }
  const pairs = matrix.rows.flatMap((row) => telltalePair(matrix, row) ?? []);
  const wanted = [...trialsOfFindings(comparison.candidate.run_id, comparison.findings), ...pairs];
  return withTrials(
    store,
    { home: { base, candidate }, answers },
    wanted,
    failingTrials(compared.candidate.run, matrix),
  );
}

async function answersOf({ run_id }: Run, { overview, matrix, reasons }: RunViews): Promise<Snapshot['answers']> {
  return {
    [apiPath.overview(run_id)]: overview,
    [apiPath.matrix(run_id)]: matrix(),
    [apiPath.reasons(run_id)]: await reasons(),
  };
}

async function withTrials(
  store: Store,
  { home, answers }: Omit<Snapshot, 'contents'>,
  wanted: TrialRef[],
  failing: TrialRef[],
): Promise<string> {
  const trials = await trialsThatFit([...wanted, ...failing], createTrialReader(store, 0));
  const inside = failing.filter((ref) => trials.has(apiPath.trial(ref))).length;
  return renderPage({
    home,
    contents:
      `This file holds ${inside.toLocaleString('en-US')} of ${count(failing.length, 'failed or errored trial')}, ` +
      `with a passing trial to compare where there is one, up to ${MAX_TRACE_MB} MB of traces.`,
    answers: { ...answers, ...Object.fromEntries(trials) },
  });
}

/** The trials that the overview's findings and failure modes link to. */
function trialsBehind({ run_id, gate, comparisons, versions }: Report): TrialRef[] {
  const findings = [...(gate?.findings ?? []), ...comparisons.flatMap((comparison) => comparison.findings)];
  const modes = Object.entries(versions).flatMap(([version, { failure_modes }]) =>
    failure_modes.map((mode) => ({ ...mode, version })),
  );
  return trialsOfFindings(run_id, [...findings, ...modes]);
}

function trialsOfFindings(run: string, findings: Pick<Finding, 'tasks' | 'version' | 'trial'>[]): TrialRef[] {
  return findings.flatMap(({ tasks: [task], version, trial }) =>
    task === undefined || trial === null ? [] : { run, task, version, trial },
  );
}

/** Every task's first failure comes before any task's second. In the run's order, a round reads each shard once. */
function failingTrials({ tasks }: Run, { rows, columns }: Matrix): TrialRef[] {
  const places = new Map(tasks.map(({ task_id }, place) => [task_id, place]));
  const placeOf = ({ task_id }: { task_id: string }): number => places.get(task_id) ?? tasks.length;
  const rounds: TrialRef[][] = [];
  for (const { task_id: task, cells } of rows.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    for (const [column, { run, version }] of columns.entries()) {
      const statuses = statusesIn(cells[column]?.marks ?? '');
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
