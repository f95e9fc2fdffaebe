import { UsageError } from '../../core/schemas/errors.ts';
import { trialKeyOf } from '../../core/schemas/labels.ts';
import type { Result } from '../../core/schemas/result.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Row } from './labels-file.ts';
import { QUESTIONS, type Question } from './questions.ts';

const MAX_PROBLEMS = 20;

/** One person's grade beside the judge's. */
export interface Label {
  question: Question;
  result: Result;
  label: string;
  judge: string;
}

interface Labelled {
  file: string;
  run: Run;
  /** Every result of the run. */
  results: readonly Result[];
}

/** Pairs each grade in the rows with the judge's. Throws one UsageError that lists every row that is wrong. */
export function labelsIn(
  rows: readonly Row[],
  { file, run, results }: Labelled,
): { labels: Label[]; unjudged: number } {
  const keyOf = (task_id: string, version: string, trial: number): string => trialKeyOf({ task_id, version, trial });
  const byKey = new Map(
    results.map((result) => [keyOf(result.task_id, result.agent_config.version, result.trial), result]),
  );
  const onlyVersion = run.versions.length === 1 ? run.versions[0]?.name : undefined;
  const firstLines = new Map<Result, number>();
  const labels: Label[] = [];
  const problems: string[] = [];
  let unjudged = 0;

  for (const { line, cells } of rows) {
    const complain = (message: string): number => problems.push(`${file}:${line}: ${message}`);
    const answered = QUESTIONS.filter(({ column }) => cells.get(column));
    if (answered.length === 0) continue;
    // An apostrophe in front keeps a spreadsheet from reading a name as a formula.
    const name = (column: string): string => cells.get(column)?.replace(/^'(?=[-+=@])/, '') ?? '';
    const [task, version, trial] = [name('task_id'), name('version') || (onlyVersion ?? ''), cells.get('trial') || '0'];
    if (!cells.get('trial') && byKey.has(keyOf(task, version, 1))) complain(`Say which trial of "${task}" this is.`);
    const result = byKey.get(keyOf(task, version, Number(trial)));
    if (!result) complain(`Run ${run.run_id} has no trial ${trial} of task "${task}" and version "${version}".`);
    else if (firstLines.has(result)) complain(`Line ${firstLines.get(result)} labels the same trial. Keep one.`);
    if (!result || firstLines.has(result)) continue;
    firstLines.set(result, line);

    for (const question of answered) {
      const cell = cells.get(question.column) ?? '';
      const [label] = Object.entries(question.grades).find(([, spelling]) => spelling.test(cell)) ?? [];
      const judge = question.judgeGrade(result);
      if (!label)
        complain(`${question.column} is "${cell}". Write one of: ${Object.keys(question.grades).join(', ')}.`);
      else if (judge) labels.push({ question, result, label, judge });
      else unjudged++;
    }
  }
  if (problems.length === 0) return { labels, unjudged };
  const more = problems.length > MAX_PROBLEMS ? [`and ${problems.length - MAX_PROBLEMS} more`] : [];
  throw new UsageError([...problems.slice(0, MAX_PROBLEMS), ...more].join('\n'));
}

export interface Disagreement {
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
