import { existsSync } from 'node:fs';
import { agreementOf, type Calibration } from '../../core/schemas/calibration.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { trialKeyOf } from '../../core/schemas/labels.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import { putCalibration } from '../../core/store/calibrations.ts';
import { originOf, readLabels } from '../../core/store/labels.ts';
import type { Store } from '../../core/store/store.ts';
import { notice } from '../../core/util/context.ts';
import { count } from '../../core/util/text.ts';
import { openRun } from '../open-store.ts';
import { type Disagreement, disagreementsIn, type Label, labelsIn } from './labels.ts';
import { formatOf, type Row, readRows, writeRows } from './labels-file.ts';
import { howToLabel, QUESTIONS, type Question, RUBRIC_QUESTION } from './questions.ts';
import { sampleOf, sampleRows } from './sample.ts';

export interface CalibrateOptions {
  /** A CSV or JSONL file of people's grades. A missing file is written as a sample. Without one, the viewer's count. */
  labels?: string;
  sample: number;
  seed: number;
}

type Sample = { run_id: string; trials: number; questions: Question[] };
type Measurement = { calibration: Calibration; disagreements: Disagreement[] };

/** A run that had a judge, with all of its entries. */
export interface JudgedRun {
  run: Run;
  judge: NonNullable<Run['judge']>;
  entries: TrialEntry[];
}

/** Measures a run's judge against people's grades and stores the figures, or writes a sample for people to grade. */
export async function calibrateJudge(reference: string, options: CalibrateOptions): Promise<Sample | Measurement> {
  const { labels: file } = options;
  if (file !== undefined) formatOf(file);
  const rows = file !== undefined && existsSync(file) ? readRows(file) : undefined;
  const { store, run } = await openRun(reference);
  const judged = await readJudgedRun(store, run);
  if (file !== undefined && !rows) return writeSample(store, judged, file, options);

  const measurement =
    file !== undefined && rows ? await measureFile(store, judged, file, rows) : await measureReview(store, judged);
  await putCalibration(store, measurement.calibration);
  return measurement;
}

export async function readJudgedRun(store: Store, run: Run): Promise<JudgedRun> {
  if (!run.judge) {
    throw new UsageError(`Run ${run.run_id} had no judge. Add one to the suite, then \`passk regrade\` the run.`);
  }
  const entries: TrialEntry[] = [];
  for await (const shard of store.entries.readRun(run)) entries.push(...shard);
  return { run, judge: run.judge, entries };
}

/** The judge against the labels that reviewers gave in the viewer. */
export async function measureReview(store: Store, judged: JudgedRun): Promise<Measurement> {
  const { run, entries } = judged;
  const results = new Map(
    entries.map(({ result }) => [trialKeyOf({ ...result, version: result.agent_config.version }), result]),
  );
  // A regrade may hold fewer trials than the run that was labelled.
  const labels = (await readLabels(store, run.run_id)).flatMap((given) => {
    const result = results.get(trialKeyOf(given));
    const judge = result && RUBRIC_QUESTION.judgeGrade(result);
    return result && judge ? { question: RUBRIC_QUESTION, result, label: given.label, judge } : [];
  });
  const fix = `Give some under Review in \`passk view ${run.run_id}\`, or write a sample to label with --labels FILE.`;
  return measure(judged, labels, `Run ${run.run_id} has no labels yet. ${fix}`);
}

async function measureFile(store: Store, judged: JudgedRun, file: string, rows: Row[]): Promise<Measurement> {
  const { run, entries } = judged;
  await checkOrigin(store, run, rows, file);
  const { labels, unjudged } = labelsIn(rows, { file, run, results: entries.map(({ result }) => result) });
  if (unjudged > 0) notice(`Left out: ${count(unjudged, 'label')} on what the judge did not grade.`);
  const fix = `Fill in any of these columns:\n${howToLabel(QUESTIONS)}`;
  return measure(judged, labels, `${file}: No row has a label to compare. ${fix}`);
}

function measure({ run, judge }: JudgedRun, labels: readonly Label[], ifNone: string): Measurement {
  const [first, ...other_questions] = QUESTIONS.flatMap((question) => {
    const pairs = labels.filter((label) => label.question === question);
    return pairs.length > 0 ? agreementOf(question.column, pairs) : [];
  });
  if (!first) throw new UsageError(ifNone);
  const created_at = new Date().toISOString();
  const calibration: Calibration = {
    format: 1,
    ...judge,
    run_id: run.run_id,
    created_at,
    ...first,
    other_questions,
  };
  return { calibration, disagreements: disagreementsIn(labels) };
}

async function writeSample(
  store: Store,
  { run, entries }: JudgedRun,
  file: string,
  options: CalibrateOptions,
): Promise<Sample> {
  const sample = sampleOf(entries, { size: options.sample, seed: options.seed });
  if (sample.length === 0) throw new UsageError(`The judge has graded no trial of run ${run.run_id} yet.`);
  const rows = await sampleRows(store, run, sample);
  await writeRows(file, rows);
  const questions = QUESTIONS.filter(({ column }) => rows.some((row) => column in row));
  return { run_id: run.run_id, trials: rows.length, questions };
}

/** Labels hold for a run and for its regrades, which share its traces. Another run's trials only share their names. */
async function checkOrigin(store: Store, run: Run, rows: readonly Row[], file: string): Promise<void> {
  for (const labelled of new Set(rows.flatMap(({ cells }) => cells.get('run_id') || []))) {
    if ((await originOf(store, labelled)) === (await originOf(store, run.run_id))) continue;
    throw new UsageError(
      `${file}: These labels are of run ${labelled}, whose traces are not those of ${run.run_id}. Name that run.`,
    );
  }
}
