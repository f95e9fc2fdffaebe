import type { ComparedRuns } from '../../api/compare.ts';
import { isSameTask } from '../../core/report/setup.ts';
import type { Side } from '../../core/report/side.ts';
import { isComplete } from '../../core/report/verdict.ts';
import { type Digest, outcomeIn, type TaskOutcome } from '../../core/runs/digest.ts';
import type { Run, RunTask } from '../../core/schemas/run.ts';
import { printable } from '../../core/util/text.ts';
import type { Matrix, MatrixCell, MatrixRow } from '../api.ts';

const LONGEST_REASON = 200;

export function matrixOf(run: Run, { report, outcomes }: Digest, baseline: Side | null): Matrix {
  const pinned = new Map(baseline?.tasks.map((task) => [task.task_id, task]));
  const held = report.gate?.baseline ? report.gate.comparisons : report.comparisons;
  const broke = new Set(held.flatMap((each) => each.broke.map(({ task_id }) => task_id)));
  const rows = run.tasks.map((task): MatrixRow => {
    const before = pinned.get(task.task_id);
    return {
      ...labelsOf(task),
      cells: report.version_names.map((version) => cellOf(outcomes[version]?.[task.task_id])),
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
      cells: sides.map(({ tallies }) => tallies.get(task.task_id)).map((tally) => cellOf(tally && outcomeIn(tally))),
      baseline: null,
      broke: broke.has(task.task_id),
    }),
  );
  return {
    status: isComplete(comparison) ? 'complete' : 'incomplete',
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

function cellOf(outcome: TaskOutcome | undefined): MatrixCell {
  const reason = outcome?.first_failure?.evidence ?? outcome?.first_error?.message;
  return {
    marks: outcome?.marks ?? '',
    modes: Object.keys(outcome?.failure_modes ?? {}),
    reason: reason === undefined ? null : printable(reason.slice(0, LONGEST_REASON)),
  };
}
