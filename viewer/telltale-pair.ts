import { MARK_OF } from '../core/util/format.ts';
import type { Matrix, MatrixRow, TrialRef } from './api.ts';

/** In a matrix of two columns, a trial that failed on one side and one that passed on the other, in the columns' order. */
export function telltalePair(
  { columns }: Matrix,
  { task_id: task, cells }: MatrixRow,
): [TrialRef, TrialRef] | undefined {
  function first(side: 0 | 1, mark: string): TrialRef | undefined {
    const [column, trial = -1] = [columns[side], cells[side]?.marks.indexOf(mark)];
    return column && trial >= 0 ? { run: column.run, task, version: column.version, trial } : undefined;
  }
  function pair(leftMark: string, rightMark: string): [TrialRef, TrialRef] | undefined {
    const [left, right] = [first(0, leftMark), first(1, rightMark)];
    return left && right && [left, right];
  }
  if (columns.length !== 2) return undefined;
  return pair(MARK_OF.passed, MARK_OF.failed) ?? pair(MARK_OF.failed, MARK_OF.passed);
}
