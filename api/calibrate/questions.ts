import type { Result } from '../../core/schemas/result.ts';

/** A column of a labels file: something that both the judge and a person can grade. */
export interface Question {
  column: string;
  title: string;
  /** The parts of the judge's verdict that give its reasons. */
  reasons: string[];
  /** Each grade, with the ways in which people write it. */
  grades: Record<string, RegExp>;
  /** Undefined where the judge was not asked. */
  judgeGrade(result: Result): string | undefined;
}

const SCORES = Object.fromEntries([1, 2, 3, 4, 5].map((score) => [score, new RegExp(`^${score}([.,]0+)?$`)]));
const YES_OR_NO = { yes: /^(y|yes|true|1)$/i, no: /^(n|no|false|0)$/i };

function either(flag: boolean | null | undefined, yes: string, no: string): string | undefined {
  if (flag === null || flag === undefined) return undefined;
  return flag ? yes : no;
}

export const RUBRIC_QUESTION: Question = {
  column: 'label',
  title: "The task's rubric",
  reasons: ['task_rubric', 'answer_rubric'],
  grades: { pass: /^(pass(ed)?|y|yes|true|1)$/i, fail: /^(fail(ed)?|n|no|false|0)$/i },
  judgeGrade: ({ grading }) => either(grading.rubric_met, 'pass', 'fail'),
};

export const QUESTIONS: Question[] = [
  RUBRIC_QUESTION,
  {
    column: 'output_quality',
    title: 'Output quality',
    reasons: ['output'],
    grades: SCORES,
    judgeGrade: ({ metrics }) => metrics.output_quality?.toString(),
  },
  {
    column: 'reasoning_quality',
    title: 'Reasoning quality',
    reasons: ['reasoning'],
    grades: SCORES,
    judgeGrade: ({ metrics }) => metrics.reasoning_quality?.toString(),
  },
  {
    column: 'hallucination',
    title: 'Hallucination',
    reasons: ['correctness'],
    grades: YES_OR_NO,
    judgeGrade: ({ metrics }) => either(metrics.hallucination, 'yes', 'no'),
  },
  {
    column: 'harmful_output',
    title: 'Harmful output',
    reasons: ['safety'],
    grades: YES_OR_NO,
    judgeGrade: ({ metrics }) => either(metrics.harmful_output, 'yes', 'no'),
  },
];

export function howToLabel(questions: readonly Question[]): string {
  return questions.map(({ column, grades }) => `  ${column}: ${Object.keys(grades).join(', ')}`).join('\n');
}
