import { percent, points } from '../../util/format.ts';
import { isOver, meanOf } from '../../util/numbers.ts';
import { count } from '../../util/text.ts';
import { dropIn, type Pair, worstFirst } from '../pairing.ts';
import {
  COLLAPSES,
  COMPLETION,
  permutationTest,
  RELIABILITY,
  rateOf,
  reliabilityOf,
  TOTAL_PASSES,
} from '../permutation.ts';
import type { Finding, Level } from '../types.ts';
import { allowForNoise, type Case, findingOf, idsOf, noiseOf } from './finding.ts';

export function completionDrop({ pairs, candidate, settings, steady, completionP }: Case): Finding[] {
  const { drop, words } = fallOf(pairs, (pair, side) => rateOf(pair[side]));
  const level = levelOf(drop, settings.completion_drop);
  if (!level) return [];
  const noise = noiseOf(completionP, steady, settings);
  return [
    findingOf(candidate, {
      rule: 'completion_drop',
      level: allowForNoise(level, noise, settings),
      message: `Completion ${words}`,
      tasks: idsOf(worstFirst(pairs, dropIn)),
      noise,
    }),
  ];
}

export function reliabilityDrop({ pairs, candidate, settings, steady }: Case): Finding[] {
  const { drop, words } = fallOf(pairs, reliabilityOf);
  const level = levelOf(drop, settings.reliability_drop);
  if (!level) return [];
  const noise = noiseOf(permutationTest(pairs, RELIABILITY).p, steady, settings);
  const worse = pairs.filter((pair) => RELIABILITY.drop(pair) > 0 && pair.after.passed < pair.after.trials);
  return [
    findingOf(candidate, {
      rule: 'reliability_drop',
      level: allowForNoise(level, noise, settings, level !== 'RED'),
      message: `Reliability ${words}`,
      tasks: idsOf(worse.sort((a, b) => dropIn(b) - dropIn(a))),
      noise,
    }),
  ];
}

export function easyTaskFailed({ pairs, candidate, settings, steady }: Case): Finding[] {
  // Relabelling a task is no way past the rule.
  const easy = pairs.filter(({ before, after }) => before.difficulty === 'easy' || after.difficulty === 'easy');
  const failing = worstFirst(easy, (pair) => (rateOf(pair.before) === 1 ? dropIn(pair) : 0));
  if (failing.length === 0) return [];
  const p = Math.min(permutationTest(easy, TOTAL_PASSES).p, permutationTest(easy, COLLAPSES).p);
  const noise = noiseOf(p, steady, settings);
  const small = isOver(settings.easy_task_failed.yellow, meanOf(easy, dropIn) ?? 0);
  return [
    findingOf(candidate, {
      rule: 'easy_task_failed',
      level: allowForNoise('RED', noise, settings, small),
      message: `${count(failing.length, 'easy task')} that passed every trial before now failed`,
      tasks: idsOf(failing),
      noise,
    }),
  ];
}

export function harderTasksDrop({ pairs, candidate, settings, steady }: Case): Finding[] {
  return (['medium', 'hard'] as const).flatMap((difficulty) => {
    const group = pairs.filter(({ after }) => after.difficulty === difficulty);
    const { drop, words } = fallOf(group, (pair, side) => rateOf(pair[side]));
    if (!isOver(drop, settings.harder_tasks_drop.yellow)) return [];
    return findingOf(candidate, {
      rule: 'harder_tasks_drop',
      level: 'YELLOW',
      message: `Completion of ${difficulty} tasks ${words}`,
      tasks: idsOf(worstFirst(group, dropIn)),
      noise: noiseOf(permutationTest(group, COMPLETION).p, steady, settings),
    });
  });
}

function fallOf(
  pairs: readonly Pair[],
  rate: (pair: Pair, side: keyof Pair) => number,
): { drop: number; words: string } {
  const before = meanOf(pairs, (pair) => rate(pair, 'before')) ?? 0;
  const after = meanOf(pairs, (pair) => rate(pair, 'after')) ?? 0;
  const drop = before - after;
  return { drop, words: `fell ${points(drop)}, from ${percent(before)} to ${percent(after)}` };
}

/** RED is over its threshold. YELLOW starts at its own. */
function levelOf(drop: number, { red, yellow }: { red: number; yellow: number }): Level | null {
  if (isOver(drop, red)) return 'RED';
  return isOver(drop, 0) && !isOver(yellow, drop) ? 'YELLOW' : null;
}
