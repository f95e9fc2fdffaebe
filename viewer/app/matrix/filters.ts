import { MARK_OF } from '../../../core/util/format.ts';
import type { Marks, Matrix, MatrixRow, Reason } from '../../api.ts';
import { literally } from '../text/literally.ts';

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

interface Standing {
  name: string;
  label: string;
  holds(row: MatrixRow): boolean;
  /** Whether it is worth offering. By default it is. */
  applies?(matrix: Matrix): boolean;
}

export const STANDINGS: Standing[] = [
  { name: '', label: 'All', holds: () => true },
  { name: 'failed', label: 'Failed', holds: (row) => anyMarks(row, MARK_OF.failed) },
  { name: 'errored', label: 'Errored', holds: (row) => anyMarks(row, MARK_OF.errored) },
  { name: 'flaky', label: 'Flaky', holds: (row) => anyMarks(row, MARK_OF.passed, MARK_OF.failed) },
  { name: 'differs', label: 'Versions differ', holds: differs, applies: ({ columns }) => columns.length > 1 },
  {
    name: 'broke',
    label: 'Broke',
    holds: (row) => row.broke,
    applies: ({ has_baseline, rows }) => has_baseline || rows.some((row) => row.broke),
  },
];

export const LABELS: { name: string; label: string; valuesOf(row: MatrixRow): string[] }[] = [
  { name: 'difficulty', label: 'Difficulty', valuesOf: ({ difficulty }) => (difficulty ? [difficulty] : []) },
  { name: 'category', label: 'Category', valuesOf: ({ category }) => (category ? [category] : []) },
  { name: 'tag', label: 'Tag', valuesOf: ({ tags }) => tags },
  { name: 'mode', label: 'Failure mode', valuesOf: ({ cells }) => cells.flatMap(({ modes }) => modes) },
];

/** By task, the reasons that hold the search's text. */
export type Hits = Map<string, Reason[]>;

export const patternOf = (search: string): RegExp => new RegExp(literally(search), 'i');

export function hitsOf({ columns }: Matrix, reasons: Reason[], search: string): Hits {
  const pattern = patternOf(search);
  const hits: Hits = new Map();
  for (const reason of search ? reasons : []) {
    const isShown = columns.some(({ run, version }) => run === reason.run && version === reason.version);
    if (!isShown || !pattern.test(reason.text)) continue;
    const ofTask = hits.get(reason.task) ?? [];
    ofTask.push(reason);
    hits.set(reason.task, ofTask);
  }
  return hits;
}

export const searchIn = (params: URLSearchParams): string => (params.get('search') ?? '').trim();

/** The rows that the search and the labels leave, before a standing is chosen. */
export function narrowed(rows: MatrixRow[], params: URLSearchParams, hits: Hits): MatrixRow[] {
  const pattern = patternOf(searchIn(params));
  const chosen = LABELS.filter(({ name }) => params.has(name));
  const found = ({ task_id, category, tags }: MatrixRow): boolean =>
    hits.has(task_id) || [task_id, category ?? '', ...tags].some((text) => pattern.test(text));
  return rows.filter(
    (row) => chosen.every(({ name, valuesOf }) => valuesOf(row).includes(params.get(name) ?? '')) && found(row),
  );
}
