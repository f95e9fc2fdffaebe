import { MARK_OF } from '../../../core/util/format.ts';
import type { Marks, MatrixRow } from '../../api.ts';

export function scoreIn(marks: Marks): { passed: number; scored: number } {
  const passed = marks.split(MARK_OF.passed).length - 1;
  return { passed, scored: passed + marks.split(MARK_OF.failed).length - 1 };
}

const anyMarks = (row: MatrixRow, ...wanted: string[]): boolean =>
  row.cells.some(({ marks }) => wanted.every((mark) => marks.includes(mark)));

/** A version with no scored trial says nothing either way. */
function differs({ cells }: MatrixRow): boolean {
  const scores = cells.map(({ marks }) => scoreIn(marks)).filter(({ scored }) => scored > 0);
  return new Set(scores.map(({ passed, scored }) => passed / scored)).size > 1;
}

export const STANDINGS: { name: string; label: string; holds(row: MatrixRow): boolean }[] = [
  { name: '', label: 'All', holds: () => true },
  { name: 'failed', label: 'Failed', holds: (row) => anyMarks(row, MARK_OF.failed) },
  { name: 'errored', label: 'Errored', holds: (row) => anyMarks(row, MARK_OF.errored) },
  { name: 'flaky', label: 'Flaky', holds: (row) => anyMarks(row, MARK_OF.passed, MARK_OF.failed) },
  { name: 'differs', label: 'Versions differ', holds: differs },
  { name: 'broke', label: 'Broke since baseline', holds: (row) => row.broke },
];

export const LABELS: { name: string; label: string; valuesOf(row: MatrixRow): string[] }[] = [
  { name: 'difficulty', label: 'Difficulty', valuesOf: ({ difficulty }) => (difficulty ? [difficulty] : []) },
  { name: 'category', label: 'Category', valuesOf: ({ category }) => (category ? [category] : []) },
  { name: 'tag', label: 'Tag', valuesOf: ({ tags }) => tags },
  { name: 'mode', label: 'Failure mode', valuesOf: ({ cells }) => cells.flatMap(({ modes }) => modes) },
];

/** The rows that the search and the labels leave, before a standing is chosen. */
export function narrowed(rows: MatrixRow[], params: URLSearchParams): MatrixRow[] {
  const search = (params.get('search') ?? '').trim().toLowerCase();
  const chosen = LABELS.filter(({ name }) => params.has(name));
  const found = ({ task_id, category, tags, cells }: MatrixRow): boolean =>
    [task_id, category, ...tags, ...cells.map(({ reason }) => reason)].some((text) =>
      text?.toLowerCase().includes(search),
    );
  return rows.filter(
    (row) => chosen.every(({ name, valuesOf }) => valuesOf(row).includes(params.get(name) ?? '')) && found(row),
  );
}
