import type { Agreement, Calibration } from '../../core/schemas/calibration.ts';
import { decimal, percent } from '../../core/util/format.ts';
import { count } from '../../core/util/text.ts';
import type { Label } from './labels.ts';
import { QUESTIONS } from './questions.ts';

const FEW_LABELS = 30;
const SHOWN_DISAGREEMENTS = 20;

interface Disagreement {
  question: string;
  task_id: string;
  version: string;
  trial: number;
  label: string;
  judge: string;
  reason: string;
}

export function disagreementsIn(labels: readonly Label[]): Disagreement[] {
  return labels
    .filter(({ label, judge }) => label !== judge)
    .map(({ question, result, label, judge }) => ({
      question: question.column,
      task_id: result.task_id,
      version: result.agent_config.version,
      trial: result.trial,
      label,
      judge,
      reason: question.reasons.flatMap((part) => result.grading.judge_reasons?.[part] ?? []).join(' '),
    }));
}

export function calibrationText(calibration: Calibration, disagreements: readonly Disagreement[]): string {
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
