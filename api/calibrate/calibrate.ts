import { existsSync } from 'node:fs';
import { agreementOf, type Calibration } from '../../core/schemas/calibration.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import { putCalibration } from '../../core/store/calibrations.ts';
import type { Store } from '../../core/store/store.ts';
import { notice } from '../../core/util/context.ts';
import { count } from '../../core/util/text.ts';
import { openRun } from '../open-store.ts';
import { type Disagreement, disagreementsIn, labelsIn } from './labels.ts';
import { formatOf, type Row, readRows, writeRows } from './labels-file.ts';
import { howToLabel, QUESTIONS, type Question } from './questions.ts';
import { sampleRows } from './sample.ts';

export interface CalibrateOptions {
  /** A CSV or JSONL file of people's grades. A missing file is written as a sample to label. */
  labels: string;
  sample: number;
  seed: number;
}

type Sample = { run_id: string; trials: number; questions: Question[] };
type Measurement = { calibration: Calibration; disagreements: Disagreement[] };

/** Measures a run's judge against people's grades and stores the figures, or writes a sample for people to grade. */
export async function calibrateJudge(reference: string, options: CalibrateOptions): Promise<Sample | Measurement> {
  formatOf(options.labels);
  const rows = existsSync(options.labels) ? readRows(options.labels) : undefined;
  const { store, run } = await openRun(reference);
  if (!run.judge) {
    throw new UsageError(`Run ${run.run_id} had no judge. Add one to the suite, then \`passk regrade\` the run.`);
  }
  const entries: TrialEntry[] = [];
  for await (const shard of store.entries.readRun(run)) entries.push(...shard);
  if (!rows) return writeSample(store, run, entries, options);

  await checkOrigin(store, run, rows, options.labels);
  const { labels, unjudged } = labelsIn(rows, {
    file: options.labels,
    run,
    results: entries.map(({ result }) => result),
  });
  if (unjudged > 0) notice(`Left out: ${count(unjudged, 'label')} on what the judge did not grade.`);
  const [first, ...other_questions] = QUESTIONS.flatMap((question) => {
    const pairs = labels.filter((label) => label.question === question);
    return pairs.length > 0 ? agreementOf(question.column, pairs) : [];
  });
  if (!first) {
    throw new UsageError(
      `${options.labels}: No row has a label to compare. Fill in any of these columns:\n${howToLabel(QUESTIONS)}`,
    );
  }
  const created_at = new Date().toISOString();
  const calibration: Calibration = {
    format: 1,
    ...run.judge,
    run_id: run.run_id,
    created_at,
    ...first,
    other_questions,
  };
  await putCalibration(store, calibration);
  return { calibration, disagreements: disagreementsIn(labels) };
}

async function writeSample(store: Store, run: Run, entries: TrialEntry[], options: CalibrateOptions): Promise<Sample> {
  const judged = entries.filter(({ result }) => result.grading.judge_reasons);
  if (judged.length === 0) throw new UsageError(`The judge has graded no trial of run ${run.run_id} yet.`);
  const rows = await sampleRows(store, run, judged, { size: options.sample, seed: options.seed });
  await writeRows(options.labels, rows);
  const questions = QUESTIONS.filter(({ column }) => rows.some((row) => column in row));
  return { run_id: run.run_id, trials: rows.length, questions };
}

/** Labels hold for a run and for its regrades, which share its traces. Another run's trials only share their names. */
async function checkOrigin(store: Store, run: Run, rows: readonly Row[], file: string): Promise<void> {
  async function rootOf(runId: string): Promise<string> {
    const source = (await store.runs.find(runId))?.source_run_id;
    return source ? rootOf(source) : runId;
  }
  for (const labelled of new Set(rows.flatMap(({ cells }) => cells.get('run_id') || []))) {
    if ((await rootOf(labelled)) === (await rootOf(run.run_id))) continue;
    throw new UsageError(
      `${file}: These labels are of run ${labelled}, whose traces are not those of ${run.run_id}. Name that run.`,
    );
  }
}
