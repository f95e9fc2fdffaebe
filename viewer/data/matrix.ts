import type { Side } from '../../core/report/side.ts';
import type { Report, TaskFigures } from '../../core/report/types.ts';
import { versionsOf } from '../../core/report/words.ts';
import type { Run } from '../../core/schemas/run.ts';
import { printable } from '../../core/util/text.ts';
import type { Matrix, MatrixCell, MatrixRow } from '../api.ts';

const LONGEST_REASON = 200;

export function matrixOf(run: Run, report: Report, baseline: Side | null): Matrix {
  const versions = versionsOf(report);
  const pinned = new Map(baseline?.tasks.map((task) => [task.task_id, task]));
  const broke = new Set(report.gate?.comparisons.flatMap((each) => each.broke.map(({ task_id }) => task_id)));
  const rows = run.tasks.map(({ task_id, difficulty, category, tags, fingerprint }): MatrixRow => {
    const before = pinned.get(task_id);
    return {
      task_id,
      difficulty,
      category,
      tags,
      cells: versions.map(([, { by_task }]) => cellOf(by_task[task_id])),
      baseline: before?.fingerprint === fingerprint ? { passed: before.passed, trials: before.trials } : null,
      broke: broke.has(task_id),
    };
  });
  const { compare } = new Intl.Collator('en', { numeric: true });
  return {
    status: report.status,
    versions: report.version_names,
    has_baseline: baseline !== null,
    rows: rows.sort((a, b) => compare(a.task_id, b.task_id)),
  };
}

function cellOf(figures: TaskFigures | undefined): MatrixCell {
  const reason = figures?.first_failure?.evidence ?? figures?.first_error?.message;
  return {
    marks: figures?.marks ?? '',
    modes: Object.keys(figures?.failure_modes ?? {}),
    reason: reason === undefined ? null : printable(reason.slice(0, LONGEST_REASON)),
  };
}
