import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { calibrationText, disagreementsIn } from '../../api/calibrate/describe.ts';
import { labelsIn } from '../../api/calibrate/labels.ts';
import { formatOf, type Row, readRows, writeRows } from '../../api/calibrate/labels-file.ts';
import { howToLabel, QUESTIONS } from '../../api/calibrate/questions.ts';
import { sampleRows } from '../../api/calibrate/sample.ts';
import { connectStore } from '../../api/open-store.ts';
import { RUN_ARGUMENT } from '../../api/run/options.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { agreementOf, type Calibration } from '../../core/schemas/calibration.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { TrialEntry } from '../../core/schemas/trial-records.ts';
import { putCalibration } from '../../core/store/calibrations.ts';
import type { Store } from '../../core/store/store.ts';
import { count, printable } from '../../core/util/text.ts';
import { wholeNumber } from '../options.ts';

interface Flags {
  labels: string;
  sample: number;
  seed: number;
  json?: boolean;
}

export default function calibrate(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .requiredOption(
      '--labels <file>',
      "People's grades, as .csv or .jsonl. A missing file is written as a sample to label",
    )
    .option('--sample <n>', 'Trials in a new sample', wholeNumber(1), 50)
    .option('--seed <n>', 'Decides a new sample', wholeNumber(0), 0)
    .option('--json', 'Print JSON')
    .action(act);
}

async function act(reference: string, flags: Flags): Promise<void> {
  formatOf(flags.labels);
  const rows = existsSync(flags.labels) ? readRows(flags.labels) : undefined;
  const store = await connectStore();
  const run = await store.runs.resolve(reference);
  if (!run.judge) {
    throw new UsageError(`Run ${run.run_id} had no judge. Add one to the suite, then \`passk regrade\` the run.`);
  }
  const entries: TrialEntry[] = [];
  for await (const shard of store.entries.readRun(run)) entries.push(...shard);
  if (!rows) return writeSample(store, run, entries, flags);

  await checkOrigin(store, run, rows, flags.labels);
  const { labels, unjudged } = labelsIn(rows, {
    file: flags.labels,
    run,
    results: entries.map(({ result }) => result),
  });
  if (unjudged > 0) console.error(`Left out: ${count(unjudged, 'label')} on what the judge did not grade.`);
  const [first, ...other_questions] = QUESTIONS.flatMap((question) => {
    const pairs = labels.filter((label) => label.question === question);
    return pairs.length > 0 ? agreementOf(question.column, pairs) : [];
  });
  if (!first) {
    throw new UsageError(
      `${flags.labels}: No row has a label to compare. Fill in any of these columns:\n${howToLabel(QUESTIONS)}`,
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
  const disagreements = disagreementsIn(labels);
  if (flags.json) printJson({ ...calibration, disagreements });
  else console.log(printable(calibrationText(calibration, disagreements)));
}

async function writeSample(store: Store, run: Run, entries: TrialEntry[], flags: Flags): Promise<void> {
  const judged = entries.filter(({ result }) => result.grading.judge_reasons);
  if (judged.length === 0) throw new UsageError(`The judge has graded no trial of run ${run.run_id} yet.`);
  const rows = await sampleRows(store, run, judged, { size: flags.sample, seed: flags.seed });
  await writeRows(flags.labels, rows);
  if (flags.json) return printJson({ format: 1, run_id: run.run_id, labels_file: flags.labels, trials: rows.length });
  const asked = QUESTIONS.filter(({ column }) => rows.some((row) => column in row));
  const intro = `Wrote ${count(rows.length, 'trial')} to ${flags.labels}. Fill in any of these columns, then run this command again:`;
  console.log(printable(`${intro}\n${howToLabel(asked)}`));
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
