import type { Command } from 'commander';
import { type CalibrateOptions, calibrateJudge } from '../../api/calibrate/calibrate.ts';
import type { Disagreement } from '../../api/calibrate/labels.ts';
import { howToLabel, QUESTIONS } from '../../api/calibrate/questions.ts';
import { DEFAULT_SAMPLE } from '../../api/calibrate/sample.ts';
import { type Agreement, type Calibration, FEW_LABELS } from '../../core/schemas/calibration.ts';
import { decimal, percent } from '../../core/util/format.ts';
import { count } from '../../core/util/text.ts';
import { RUN_ARGUMENT, wholeNumber } from '../flags.ts';
import { print, printJson } from '../output.ts';

const SHOWN_DISAGREEMENTS = 20;

export default function calibrate(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .option(
      '--labels <file>',
      "People's grades, as .csv or .jsonl. A missing file is written as a sample to label (default: the viewer's labels)",
    )
    .option('--sample <n>', 'Trials in a new sample', wholeNumber(1), DEFAULT_SAMPLE.size)
    .option('--seed <n>', 'Decides a new sample', wholeNumber(0), DEFAULT_SAMPLE.seed)
    .option('--json', 'Print JSON')
    .action(act);
}

async function act(reference: string, flags: CalibrateOptions & { json?: boolean }): Promise<void> {
  const outcome = await calibrateJudge(reference, flags);
  if ('calibration' in outcome) {
    const { calibration, disagreements } = outcome;
    return flags.json
      ? printJson({ ...calibration, disagreements })
      : print(calibrationText(calibration, disagreements));
  }
  const { run_id, trials, questions } = outcome;
  if (flags.json) return printJson({ format: 1, run_id, labels_file: flags.labels, trials });
  const next = 'Fill in any of these columns, then run this command again:';
  print(`Wrote ${count(trials, 'trial')} to ${flags.labels}. ${next}`, howToLabel(questions));
}

function calibrationText(calibration: Calibration, disagreements: readonly Disagreement[]): string {
  const sections = [calibration, ...calibration.other_questions].map((agreement) =>
    agreementText(
      agreement,
      disagreements.filter(({ question }) => question === agreement.question),
    ),
  );
  return [`The judge ${calibration.model} against your labels, on run ${calibration.run_id}`, ...sections].join('\n\n');
}

function agreementText(
  { question, labels, agreement, kappa, confusion }: Agreement,
  disagreements: Disagreement[],
): string {
  const title = QUESTIONS.find(({ column }) => column === question)?.title;
  const kappaText = kappa === null ? 'no kappa, since every grade is the same' : `Cohen's kappa ${decimal(kappa, 2)}`;
  const row = (head: string, cells: string[]): string =>
    `  ${head.padEnd(12)}${cells.map((cell) => cell.padStart(12)).join('')}`;
  const hidden = disagreements.length - SHOWN_DISAGREEMENTS;
  const lines = [
    `${title}: ${percent(agreement)} agreement on ${count(labels, 'label')}, ${kappaText}`,
    labels < FEW_LABELS && `  With fewer than ${FEW_LABELS} labels, these figures are rough.`,
    row(
      '',
      Object.keys(confusion).map((grade) => `judge ${grade}`),
    ),
    ...Object.entries(confusion).map(([grade, counts]) => row(`label ${grade}`, Object.values(counts).map(String))),
    ...disagreements
      .slice(0, SHOWN_DISAGREEMENTS)
      .map(
        ({ task_id, version, trial, label, judge, reason }) =>
          `  ${task_id} (${version}, trial ${trial}): label ${label}, judge ${judge}. ${reason.replace(/\s+/g, ' ')}`,
      ),
    hidden > 0 && `  and ${hidden} more, which --json lists`,
  ];
  return lines.filter(Boolean).join('\n');
}
