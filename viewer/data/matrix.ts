import type { ComparedRuns } from '../../api/compare.ts';
import { isSameTask } from '../../core/report/setup.ts';
import type { Side } from '../../core/report/side.ts';
import { failureModesIn, type TaskTally } from '../../core/report/tally.ts';
import type { Report, TaskFigures } from '../../core/report/types.ts';
import { versionsOf } from '../../core/report/words.ts';
import type { Run, RunTask } from '../../core/schemas/run.ts';
import { printable } from '../../core/util/text.ts';
import type { Matrix, MatrixCell, MatrixRow } from '../api.ts';

const LONGEST_REASON = 200;

type CellFigures = Pick<TaskFigures, 'marks' | 'failure_modes' | 'first_failure' | 'first_error'>;

export function matrixOf(run: Run, report: Report, baseline: Side | null): Matrix {
  const versions = versionsOf(report);
  const pinned = new Map(baseline?.tasks.map((task) => [task.task_id, task]));
  const held = report.gate?.baseline ? report.gate.comparisons : report.comparisons;
  const broke = new Set(held.flatMap((each) => each.broke.map(({ task_id }) => task_id)));
  const rows = run.tasks.map((task): MatrixRow => {
    const before = pinned.get(task.task_id);
    return {
      ...labelsOf(task),
      cells: versions.map(([, { by_task }]) => cellOf(by_task[task.task_id])),
      baseline: before && isSameTask(before, task) ? { passed: before.passed, trials: before.trials } : null,
      broke: broke.has(task.task_id),
    };
  });
  return {
    status: report.status,
    ingested: run.kind === 'ingest',
    columns: report.version_names.map((version) => ({ run: run.run_id, version, label: version })),
    has_baseline: baseline !== null,
    rows: inOrder(rows),
  };
}

/** Every task of either side. */
export function comparisonMatrix({ comparison, base, candidate }: ComparedRuns): Matrix {
  const sides = [base.side, candidate.side];
  const tasks = new Map([...base.run.tasks, ...candidate.run.tasks].map((task) => [task.task_id, task]));
  const broke = new Set(comparison.broke.map(({ task_id }) => task_id));
  const rows = [...tasks.values()].map(
    (task): MatrixRow => ({
      ...labelsOf(task),
      cells: sides.map(({ tallies }) => cellOf(figuresIn(tallies.get(task.task_id)))),
      baseline: null,
      broke: broke.has(task.task_id),
    }),
  );
  return {
    status: comparison.findings.some(({ rule }) => rule === 'incomplete') ? 'incomplete' : 'complete',
    ingested: false,
    columns: sides.map(({ run_id, version }) => ({ run: run_id, version, label: `${run_id}:${version}` })),
    has_baseline: false,
    rows: inOrder(rows),
  };
}

function labelsOf({ task_id, difficulty, category, tags }: RunTask): Omit<MatrixRow, 'cells' | 'baseline' | 'broke'> {
  return { task_id, difficulty, category, tags };
}

function inOrder(rows: MatrixRow[]): MatrixRow[] {
  const { compare } = new Intl.Collator('en', { numeric: true });
  return rows.sort((a, b) => compare(a.task_id, b.task_id));
}

function figuresIn(tally: TaskTally | undefined): CellFigures | undefined {
  if (!tally) return undefined;
  const { marks, firstFailure: first_failure, firstError: first_error } = tally;
  return { marks: marks.join(''), failure_modes: failureModesIn(tally), first_failure, first_error };
}

function cellOf(figures: CellFigures | undefined): MatrixCell {
  const reason = figures?.first_failure?.evidence ?? figures?.first_error?.message;
  return {
    marks: figures?.marks ?? '',
    modes: Object.keys(figures?.failure_modes ?? {}),
    reason: reason === undefined ? null : printable(reason.slice(0, LONGEST_REASON)),
  };
}
