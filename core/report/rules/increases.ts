import { decimal, seconds, usd } from '../../util/format.ts';
import { isOver } from '../../util/numbers.ts';
import { count } from '../../util/text.ts';
import { meanCost, meanTime, type Rise } from '../changes.ts';
import { dropIn, worstFirst } from '../pairing.ts';
import type { Finding } from '../types.ts';
import { allowForNoise, type Case, findingOf, idsOf, noiseOf, SHARES } from './finding.ts';

export function costIncrease(subject: Case): Finding[] {
  const { cost, candidate, settings } = subject;
  const noise = noiseOf(subject, { p: cost.p, share: SHARES.other });
  const red = isOver(cost.increase, settings.cost_increase.red);
  if (!red && (noise.within || !isOver(cost.increase, settings.cost_increase.yellow))) return [];
  // A success costs more where a task spends more, and where it passes less.
  const dearer = worstFirst(
    cost.pairs,
    (pair) => meanCost(pair.after) - meanCost(pair.before) + (cost.before ?? 0) * dropIn(pair),
  );
  return [
    findingOf(candidate, {
      rule: 'cost_increase',
      level: allowForNoise(red ? 'RED' : 'YELLOW', noise, subject),
      message:
        cost.after === null
          ? `Cost per success was ${usd(cost.before)}, and now the spend buys no success`
          : `Cost per success ${rose(cost, usd)}`,
      tasks: idsOf(dearer),
      noise,
    }),
  ];
}

/** Without this note, a swap to a model with no price would pass the rule on cost in silence. */
export function costUnknown({ pairs, candidate }: Case): Finding[] {
  const unknown = pairs.filter(({ before, after }) => before.cost_usd && !after.cost_usd);
  if (unknown.length === 0) return [];
  const message = `Cost is no longer known for ${count(unknown.length, 'task')}, and is not compared there`;
  return [findingOf(candidate, { rule: 'cost_increase', level: 'NOTE', message, tasks: idsOf(unknown) })];
}

export function timeIncrease(subject: Case): Finding[] {
  const { time, candidate, settings } = subject;
  const limits = settings.time_increase;
  const longer = (time.after ?? 0) - (time.before ?? 0);
  if (!isOver(time.increase, limits.yellow) || !isOver(longer, limits.seconds)) return [];
  const noise = noiseOf(subject, { p: time.p, share: SHARES.completion });
  return [
    findingOf(candidate, {
      rule: 'time_increase',
      level: allowForNoise('YELLOW', noise, subject),
      message: `Time per trial ${rose(time, seconds)}`,
      tasks: idsOf(worstFirst(time.pairs, ({ before, after }) => meanTime(after) - meanTime(before))),
      noise,
    }),
  ];
}

function rose({ before, after, increase }: Rise, format: (amount: number | null) => string): string {
  const by = Number.isFinite(increase) ? ` ${decimal(increase * 100, 1)}%,` : '';
  return `rose${by} from ${format(before)} to ${format(after)}`;
}
