import { sumOf } from '../util/numbers.ts';
import { type Passes, rateOf } from './permutation.ts';
import { isSameTask } from './setup.ts';
import type { RunSide, Side, TaskSummary } from './side.ts';
import { allTrialsOf } from './tally.ts';

export type SideName = 'before' | 'after';

export interface Pair {
  before: TaskSummary;
  after: TaskSummary;
  /** The passes in all trials, with the reruns of `--decide`, which the summaries leave out. */
  all: Record<SideName, Passes>;
}

export interface Pairing {
  /** The tasks that both sides scored, with the same prompt, files, fixtures and checks. */
  pairs: Pair[];
  /** The candidate's tasks that the base has in another form. */
  edited: string[];
  /** The candidate's tasks that the base's suite did not have. */
  added: string[];
  /** The candidate's tasks that the base's suite had, but that the base has no figures for. */
  uncovered: string[];
  /** The base's tasks that the candidate's suite no longer has. */
  removed: string[];
}

export function pairTasks(base: Side | RunSide, candidate: RunSide): Pairing {
  const [befores, afters] = [tasksById(base), tasksById(candidate)];
  const [baseLeftOut, candidateLeftOut] = [new Set(base.left_out), new Set(candidate.left_out)];
  const pairing: Pairing = {
    pairs: [],
    edited: [],
    added: [],
    uncovered: [],
    removed: [...befores.keys()].filter((id) => !candidate.tallies.has(id) && !candidateLeftOut.has(id)),
  };
  for (const [id, tally] of candidate.tallies) {
    const before = befores.get(id);
    const after = afters.get(id);
    if (!before) pairing[baseLeftOut.has(id) ? 'uncovered' : 'added'].push(id);
    else if (!isSameTask(before, tally.task)) pairing.edited.push(id);
    else if (after) {
      const baseTally = 'tallies' in base ? base.tallies.get(id) : undefined;
      const all = { before: baseTally ? allTrialsOf(baseTally) : before, after: allTrialsOf(tally) };
      pairing.pairs.push({ before, after, all });
    }
  }
  return pairing;
}

export function tasksById(side: Side): Map<string, TaskSummary> {
  return new Map(side.tasks.map((task) => [task.task_id, task]));
}

export const dropIn = ({ before, after }: Pair): number => rateOf(before) - rateOf(after);

/**
 * A task's weight in a figure that is taken over trials. It is the same on both sides, so that running more repeats
 * of a dear or unsafe task changes nothing by itself.
 */
export const weightOf = ({ before, after }: Pair): number => Math.min(before.trials, after.trials);

/** The sum, over one side's trials, of a quantity given per trial of each task. */
export function overTrials(pairs: readonly Pair[], side: SideName, perTrial: (task: TaskSummary) => number): number {
  return sumOf(pairs, (pair) => weightOf(pair) * perTrial(pair[side]));
}

/** The pairs that are worse by some measure, the worst first. */
export function worstFirst(pairs: readonly Pair[], worsening: (pair: Pair) => number): Pair[] {
  return pairs.filter((pair) => worsening(pair) > 0).sort((a, b) => worsening(b) - worsening(a));
}
