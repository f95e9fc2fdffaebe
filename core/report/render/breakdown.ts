import { decimal, seconds, UNKNOWN, usd } from '../../util/format.ts';
import type { Report, VersionReport } from '../types.ts';
import { figuresTable, isUpperBound, rateInWords, type Table, versionsOf } from '../words.ts';
import { oneLine, paint, paragraphs, tableLines } from './screen.ts';

const TABLES = {
  difficulty: (version) => figuresTable('difficulty', Object.entries(version.by_difficulty)),
  category: (version) => figuresTable('category', Object.entries(version.by_category)),
  tag: (version) => figuresTable('tag', Object.entries(version.by_tag)),
  task: taskTable,
  metric: metricTable,
} satisfies Record<string, (version: VersionReport) => Table>;

export type Breakdown = keyof typeof TABLES;
export const BREAKDOWNS = Object.keys(TABLES);

/** One table for each version. */
export function breakdownText(report: Report, by: Breakdown): string {
  return paragraphs(
    versionsOf(report).map(([name, version]) => {
      const table = TABLES[by](version);
      const lines = table.rows.length > 0 ? tableLines(table, by === 'task' ? 2 : 1) : [`No task has a ${by}.`];
      return [paint('bold', oneLine(name)), ...lines];
    }),
  );
}

/** The least completed first. */
function taskTable({ by_task }: VersionReport): Table {
  const tasks = Object.entries(by_task).sort(([, a], [, b]) => (a.completion_rate ?? -1) - (b.completion_rate ?? -1));
  const yesNo = (flag: boolean | null): string => (flag === null ? UNKNOWN : flag ? 'yes' : 'no');
  return {
    head: ['task', 'failures', 'scored', 'completion', 'once', 'always', '$/success', 'tokens', 'time'],
    rows: tasks.map(([id, { trials, metrics, ...task }]) => [
      id,
      Object.keys(task.failure_modes).join(', '),
      `${trials.passed + trials.failed}/${trials.planned}`,
      rateInWords(task.completion_rate, isUpperBound(task)),
      yesNo(task.passed_unchecked === trials.passed ? null : task.passed_once),
      yesNo(task.passed_always && isUpperBound(task) ? null : task.passed_always),
      usd(task.cost_per_success_usd),
      decimal(metrics.tokens?.mean ?? null, 0),
      seconds(metrics.time_seconds?.mean ?? null),
    ]),
  };
}

function metricTable({ metrics }: VersionReport): Table {
  return {
    head: ['metric', 'mean', 'sd', 'trials'],
    rows: Object.entries(metrics).map(([name, spread]) => {
      const format = (value: number | null): string => (name === 'cost_usd' ? usd(value) : decimal(value, 3));
      return [name, format(spread?.mean ?? null), format(spread?.sd ?? null), decimal(spread?.trials ?? 0, 0)];
    }),
  };
}
