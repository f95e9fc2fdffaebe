import { byName } from '../util/groups.ts';
import { meanOf, sumOf } from '../util/numbers.ts';
import { changeIn } from './changes.ts';
import type { Pair, SideName } from './pairing.ts';
import { chanceOfRise, type Sample, sampleOfSpread } from './sample.ts';
import type { TaskSummary } from './side.ts';
import { differenceInterval, rateInterval } from './statistics.ts';
import type { NamedScore, ScoreChange, Spread } from './types.ts';

/* Named scores are the partial credit, from 0 to 1, that graders and test reports give. */

/** Each score as a mean over the tasks that have it, like completion. */
export function namedScoresOf(tasks: readonly { scores?: Map<string, Sample> }[]): Record<string, NamedScore> {
  const groups = byName(tasks.flatMap(({ scores }) => [...(scores ?? [])]));
  return Object.fromEntries(
    groups.map(([name, samples]) => [
      name,
      {
        mean: meanOf(samples, ({ mean }) => mean) ?? 0,
        interval: rateInterval(samples.map(({ mean }) => mean)),
        tasks: samples.length,
        trials: sumOf(samples, ({ trials }) => trials),
      },
    ]),
  );
}

export const scoresIn = (task: TaskSummary): Map<string, Spread> => new Map(Object.entries(task.scores ?? {}));

/** How one score moved over the paired tasks that have it on both sides. */
export interface ScoreComparison extends ScoreChange {
  name: string;
  /** The p of its drop. */
  p: number;
  /** The tasks where it fell, the worst first. */
  fellIn: string[];
}

export function compareScores(pairs: readonly Pair[]): ScoreComparison[] {
  const shared = pairs.flatMap((pair) => {
    const befores = scoresIn(pair.before);
    return [...scoresIn(pair.after)].flatMap(([name, after]) => {
      const before = befores.get(name);
      return before ? [[name, { id: pair.after.task_id, before, after }] as const] : [];
    });
  });
  const gainIn = (task: Record<SideName, Spread>): number => task.after.mean - task.before.mean;
  return byName(shared).map(([name, tasks]) => ({
    name,
    ...changeIn((side) => meanOf(tasks, (task) => task[side].mean)),
    delta: meanOf(tasks, gainIn) ?? 0,
    interval: differenceInterval(tasks.map(gainIn)),
    p: chanceOfRise(
      tasks.map(({ before, after }) => ({ before: sampleOfSpread(after), after: sampleOfSpread(before), weight: 1 })),
    ),
    fellIn: tasks
      .filter((task) => gainIn(task) < 0)
      .sort((a, b) => gainIn(a) - gainIn(b))
      .map(({ id }) => id),
  }));
}
