import { decimal, percent, points } from '../../util/format.ts';
import { isOver, meanOf } from '../../util/numbers.ts';
import { count } from '../../util/text.ts';
import { isEasy, streakTest } from '../collapse.ts';
import { dropIn, type Pair, type SideName, worstFirst } from '../pairing.ts';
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
import { allowForNoise, type Case, findingOf, idsOf, noiseOf, SHARES, type Test } from './finding.ts';

export function completionDrop(subject: Case): Finding[] {
  const { pairs, candidate, settings, completionP, completionHolds } = subject;
  const { drop, words } = fallOf(pairs, (pair, side) => rateOf(pair[side]));
  const level = levelOf(drop, settings.completion_drop);
  if (!level) return [];
  const noise = noiseOf(subject, { p: completionP, share: SHARES.completion }, ...collapseTest(pairs, subject));
  return [
    findingOf(candidate, {
      rule: 'completion_drop',
      level: settings.strict || !noise.within ? level : completionHolds ? 'NOTE' : 'YELLOW',
      message: `Completion ${words}`,
      tasks: idsOf(worstFirst(pairs, dropIn)),
      noise,
    }),
  ];
}

export function reliabilityDrop(subject: Case): Finding[] {
  const { pairs, candidate, settings } = subject;
  const { drop, words } = fallOf(pairs, reliabilityOf);
  const level = levelOf(drop, settings.reliability_drop);
  if (!level) return [];
  const noise = noiseOf(subject, { p: permutationTest(pairs, RELIABILITY).p, share: SHARES.other });
  const worse = pairs.filter((pair) => RELIABILITY.drop(pair) > 0 && pair.after.passed < pair.after.trials);
  return [
    findingOf(candidate, {
      rule: 'reliability_drop',
      level: allowForNoise(level, noise, subject, level !== 'RED'),
      message: `Reliability ${words}`,
      tasks: idsOf(worse.sort((a, b) => dropIn(b) - dropIn(a))),
      noise,
    }),
  ];
}

export function scoreDrop(subject: Case): Finding[] {
  const { scores, candidate, settings } = subject;
  return scores.flatMap(({ name, before, after, delta, p, fellIn }) => {
    const level = levelOf(-delta, settings.score_drop);
    if (!level) return [];
    const noise = noiseOf(subject, { p, share: SHARES.other / scores.length });
    return findingOf(candidate, {
      rule: 'score_drop',
      level: allowForNoise(level, noise, subject, level !== 'RED'),
      message: `The score ${name} fell from ${decimal(before, 2)} to ${decimal(after, 2)}`,
      tasks: fellIn,
      noise,
    });
  });
}

export function easyTaskFailed(subject: Case): Finding[] {
  const { pairs, candidate, settings, looks } = subject;
  const easy = pairs.filter(isEasy);
  const streak = streakTest(easy);
  // A streak only ever grows, so looking at it often adds no error.
  const streakTests = streak ? [{ p: streak.p, share: SHARES.other * looks }] : [];
  const broken = streak && streakTests.some((test) => !noiseOf(subject, test).within) ? streak.pair : undefined;
  const failing = worstFirst(easy, ({ all }) => (rateOf(all.before) === 1 ? 1 - rateOf(all.after) : 0));
  if (!broken && failing.length === 0) return [];

  const total = { p: permutationTest(easy, TOTAL_PASSES).p, share: SHARES.other };
  const noise = noiseOf(subject, total, ...streakTests, ...collapseTest(easy, subject));
  const small = isOver(settings.easy_task_failed.yellow, meanOf(easy, dropIn) ?? 0);
  return [
    findingOf(candidate, {
      rule: 'easy_task_failed',
      level: allowForNoise('RED', noise, subject, small),
      message:
        broken && !failing.includes(broken)
          ? `An easy task that passed ${broken.all.before.passed} of ${count(broken.all.before.trials, 'trial')} before now failed all ${broken.all.after.trials}`
          : `${count(failing.length, 'easy task')} that passed every trial before now failed`,
      tasks: idsOf([...new Set([...(broken ? [broken] : []), ...failing])]),
      noise,
    }),
  ];
}

export function harderTasksDrop(subject: Case): Finding[] {
  const { pairs, candidate, settings } = subject;
  return (['medium', 'hard'] as const).flatMap((difficulty) => {
    const group = pairs.filter(({ after }) => after.difficulty === difficulty);
    const { drop, words } = fallOf(group, (pair, side) => rateOf(pair[side]));
    if (!isOver(drop, settings.harder_tasks_drop.yellow)) return [];
    const noise = noiseOf(subject, { p: permutationTest(group, COMPLETION).p, share: SHARES.completion });
    return findingOf(candidate, {
      rule: 'harder_tasks_drop',
      level: allowForNoise('YELLOW', noise, subject, candidate.sequential),
      message: `Completion of ${difficulty} tasks ${words}`,
      tasks: idsOf(worstFirst(group, dropIn)),
      noise,
    });
  });
}

/**
 * One task that goes from three passes to three failures has a p of just 0.05, so this test needs the whole of
 * `significance`. It uses little of it, since few tasks ever split so evenly. `--decide` has the streak test instead.
 */
function collapseTest(pairs: readonly Pair[], { candidate }: Case): Test[] {
  return candidate.sequential ? [] : [{ p: permutationTest(pairs, COLLAPSES).p, share: 1 }];
}

function fallOf(pairs: readonly Pair[], rate: (pair: Pair, side: SideName) => number): { drop: number; words: string } {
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
