import type { Task } from '../../schemas/task.ts';
import type { Grader } from '../grader.ts';
import { undecided } from './verdict.ts';

const NO_VERDICT = undecided('No judge gave a verdict on the rubric. Set `judge` in the config, then regrade the run.');

/** The task's own rubrics, by the check that each decides. */
export function rubricsOf({ expect, verification }: Task): Record<string, string> {
  return {
    ...(verification?.type === 'rubric' && { outcome: verification.rubric }),
    ...(expect.answer_rubric !== undefined && { answer: expect.answer_rubric }),
    ...expect.rubrics,
  };
}

export const rubrics: Grader = {
  kind: 'goal',
  grade: ({ task, judged }) =>
    Object.keys(rubricsOf(task)).map((name) => ({
      name,
      verdict: judged?.rubrics?.[name] ?? NO_VERDICT,
    })),
};
