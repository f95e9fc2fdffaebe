import { UsageError } from '../schemas/errors.ts';
import { someOf } from '../util/format.ts';
import { sumOf, tidy } from '../util/numbers.ts';
import { SAFETY_METRICS } from './metrics.ts';
import { scoresIn } from './named-scores.ts';
import { tasksById } from './pairing.ts';
import { pooledSample, sampleOfSpread, spreadOfSample } from './sample.ts';
import { differencesOf, isSameTask } from './setup.ts';
import { brief, type Side, type TaskSummary } from './side.ts';
import type { Spread } from './types.ts';

/** The tasks of several runs of one version, as if all of their trials came from one run. */
export function poolTasks(first: Side, others: readonly Side[]): TaskSummary[] {
  const pooled = tasksById(first);
  for (const side of others) {
    const refuse = (what: string): never => {
      throw new UsageError(
        `Runs ${first.run_id} and ${side.run_id} cannot be pooled, because they differ in ${what}. ` +
          'Pool only runs of the same version and tasks.',
      );
    };
    const requireSame = (differences: { name: string }[], where = ''): void => {
      if (differences.length > 0) refuse(someOf(differences.map(({ name }) => name)) + where);
    };
    requireSame(differencesOf(first.config, side.config));
    requireSame(differencesOf({ judge: first.judge }, { judge: side.judge }));
    if (first.setup && side.setup) requireSame(differencesOf(first.setup, side.setup));
    for (const task of side.tasks) {
      const known = pooled.get(task.task_id);
      if (known ? !isSameTask(known, task) : !first.left_out.includes(task.task_id)) refuse(`the task ${task.task_id}`);
      if (known?.setup && task.setup)
        requireSame(differencesOf(known.setup, task.setup), ` of the task ${task.task_id}`);
      pooled.set(task.task_id, known ? merged(known, task) : task);
    }
  }
  return [...pooled.values()].sort((a, b) => (a.task_id < b.task_id ? -1 : 1));
}

function merged(a: TaskSummary, b: TaskSummary): TaskSummary {
  const trials = a.trials + b.trials;
  const failure_modes = { ...a.failure_modes };
  for (const [mode, count] of Object.entries(b.failure_modes)) failure_modes[mode] = (failure_modes[mode] ?? 0) + count;
  const safety: TaskSummary['safety'] = {};
  for (const name of SAFETY_METRICS) {
    const parts = [a, b].flatMap((task) => task.safety[name] ?? []);
    if (parts.length === 0) continue;
    safety[name] = { flagged: sumOf(parts, (part) => part.flagged), trials: sumOf(parts, (part) => part.trials) };
  }

  const scores = scoresIn(a);
  for (const [name, spread] of scoresIn(b)) scores.set(name, pooledSpread(spread, scores.get(name)));

  type Measure = { mean: number; sd: number };
  function pooled(ofA: Measure, ofB: Measure): Measure {
    const { mean, sd } = pooledSpread({ ...ofA, trials: a.trials }, { ...ofB, trials: b.trials });
    return { mean: brief(mean), sd: brief(sd ?? 0) };
  }

  const [costA, costB, timeA, timeB] = [a.cost_usd, b.cost_usd, a.time_seconds, b.time_seconds];
  return {
    ...a,
    passed: a.passed + b.passed,
    trials,
    failure_modes,
    safety,
    cost_usd: costA &&
      costB && {
        total: tidy(costA.total + costB.total),
        of_passes: tidy(costA.of_passes + costB.of_passes),
        sd: pooled({ ...costA, mean: costA.total / a.trials }, { ...costB, mean: costB.total / b.trials }).sd,
      },
    time_seconds: timeA && timeB && pooled(timeA, timeB),
    scores: scores.size > 0 ? Object.fromEntries(scores) : undefined,
  };
}

function pooledSpread(a: Spread, b: Spread | undefined): Spread {
  return spreadOfSample(pooledSample(sampleOfSpread(a), b && sampleOfSpread(b)));
}
