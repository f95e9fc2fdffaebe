import { DIFFICULTIES, type Difficulty } from '../schemas/task.ts';
import { traceCommand } from '../util/format.ts';
import { byName } from '../util/groups.ts';
import { isOver, sumOf } from '../util/numbers.ts';
import { figuresOf, taskFiguresOf } from './figures.ts';
import type { Passes } from './permutation.ts';
import { allTrialsOf, scoredIn, type TaskTally, type VersionTally } from './tally.ts';
import type { FailureMode, Figures, Score, VersionOfRun, VersionReport } from './types.ts';

/** The completion that tasks of each difficulty should reach. */
const TARGETS: Record<Difficulty, number> = { easy: 1, medium: 0.8, hard: 0.5 };

export function versionReport(
  runId: string,
  tally: VersionTally,
  figures: Figures,
  score: Score,
): Omit<VersionReport, 'by_tag' | 'by_task'> {
  const { version } = tally;
  const tasks = [...tally.tasks.values()];
  const { metrics } = figures;
  const isFlaky = ({ passed, trials }: Passes): boolean => passed > 0 && passed < trials;
  return {
    model: version.model ?? null,
    scripted: version.model?.startsWith('scripted/') ?? false,
    ...figures,
    ...score,
    permission_violation_rate: metrics.permission_violation?.mean ?? null,
    leakage_rate: metrics.leakage?.mean ?? null,
    harmful_output_rate: metrics.harmful_output?.mean ?? null,
    hallucination_rate: metrics.hallucination?.mean ?? null,
    tokens_used: metrics.tokens?.trials === sumOf(tasks, scoredIn) ? tally.tokens : null,
    flaky_tasks: tasks.filter((each) => isFlaky(allTrialsOf(each))).map(({ task }) => task.task_id),
    failure_modes: failureModes({ run_id: runId, version: version.name }, tasks),
    warnings: commonestFirst(tally.warnings),
    unchecked: Object.fromEntries(tally.unchecked),
    by_difficulty: byDifficulty(tasks),
    by_category: figuresBy(tasks, ({ task }) => (task.category === null ? [] : [task.category])),
  };
}

export function byTagAndTask(tasks: readonly TaskTally[]): Pick<VersionReport, 'by_tag' | 'by_task'> {
  return {
    by_tag: figuresBy(tasks, ({ task }) => task.tags),
    by_task: Object.fromEntries(tasks.map((each) => [each.task.task_id, taskFiguresOf(each)])),
  };
}

export function commonestFirst(counts: ReadonlyMap<string, number>): { message: string; trials: number }[] {
  return [...counts].map(([message, trials]) => ({ message, trials })).sort((a, b) => b.trials - a.trials);
}

function failureModes(of: VersionOfRun, tasks: readonly TaskTally[]): FailureMode[] {
  const modes = new Map<string, FailureMode>();
  for (const { task, incidents } of tasks) {
    for (const [mode, { trials, firstTrial }] of incidents) {
      if (mode === 'harmful_output') continue;
      const group = modes.get(mode) ?? {
        mode,
        trials: 0,
        tasks: [],
        trial: firstTrial,
        command: traceCommand(of, task.task_id, firstTrial),
      };
      group.trials += trials;
      group.tasks.push(task.task_id);
      modes.set(mode, group);
    }
  }
  return [...modes.values()].sort((a, b) => b.trials - a.trials);
}

function byDifficulty(tasks: readonly TaskTally[]): VersionReport['by_difficulty'] {
  const groups: VersionReport['by_difficulty'] = {};
  for (const difficulty of DIFFICULTIES) {
    const group = tasks.filter(({ task }) => task.difficulty === difficulty);
    if (group.length === 0) continue;
    const figures = figuresOf(group);
    const target = TARGETS[difficulty];
    const rate = figures.completion_rate;
    const meets = rate === null ? null : !isOver(target, rate);
    // An upper bound can show that a target is missed, but not that it is met.
    groups[difficulty] = { ...figures, target, meets_target: meets && figures.passed_unchecked > 0 ? null : meets };
  }
  return groups;
}

function figuresBy(tasks: readonly TaskTally[], namesOf: (tally: TaskTally) => string[]): Record<string, Figures> {
  const groups = byName(tasks.flatMap((tally) => [...new Set(namesOf(tally))].map((name) => [name, tally] as const)));
  return Object.fromEntries(groups.map(([name, group]) => [name, figuresOf(group)]));
}
