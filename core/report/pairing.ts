import { sumOf } from '../util/numbers.ts';
import { rateOf } from './permutation.ts';
import type { RunSide, Side, TaskSummary } from './side.ts';

export interface Pair {
  before: TaskSummary;
  after: TaskSummary;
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
  /** The base has repeats and no flaky task, so no drop from it is put down to noise. */
  steady: boolean;
}

export function pairTasks(base: Side, candidate: RunSide): Pairing {
  const byId = (side: Side): Map<string, TaskSummary> => new Map(side.tasks.map((task) => [task.task_id, task]));
  const [befores, afters] = [byId(base), byId(candidate)];
  const [baseLeftOut, candidateLeftOut] = [new Set(base.left_out), new Set(candidate.left_out)];
  const pairing: Omit<Pairing, 'steady'> = {
    pairs: [],
    edited: [],
    added: [],
    uncovered: [],
    removed: [...befores.keys()].filter((id) => !candidate.tallies.has(id) && !candidateLeftOut.has(id)),
  };
  for (const [id, { task }] of candidate.tallies) {
    const before = befores.get(id);
    const after = afters.get(id);
    if (!before) pairing[baseLeftOut.has(id) ? 'uncovered' : 'added'].push(id);
    else if (before.fingerprint !== task.fingerprint) pairing.edited.push(id);
    else if (after) pairing.pairs.push({ before, after });
  }
  const steady = !base.tasks.some(isFlaky) && pairing.pairs.every(({ before }) => before.trials > 1);
  return { ...pairing, steady };
}

function isFlaky({ passed, trials }: TaskSummary): boolean {
  return passed > 0 && passed < trials;
}

export const dropIn = ({ before, after }: Pair): number => rateOf(before) - rateOf(after);

/**
 * A task's weight in a figure that is taken over trials. It is the same on both sides, so that running more repeats
 * of a dear or unsafe task changes nothing by itself.
 */
export const weightOf = ({ before, after }: Pair): number => Math.min(before.trials, after.trials);

/** The sum, over one side's trials, of a quantity given per trial of each task. */
export function overTrials(pairs: readonly Pair[], side: keyof Pair, perTrial: (task: TaskSummary) => number): number {
  return sumOf(pairs, (pair) => weightOf(pair) * perTrial(pair[side]));
}

/** The pairs that are worse by some measure, the worst first. */
export function worstFirst(pairs: readonly Pair[], worsening: (pair: Pair) => number): Pair[] {
  return pairs.filter((pair) => worsening(pair) > 0).sort((a, b) => worsening(b) - worsening(a));
}
