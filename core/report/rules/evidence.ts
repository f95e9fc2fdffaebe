import { count } from '../../util/text.ts';
import { trialsToConfirm } from '../collapse.ts';
import { trialsIn } from '../side.ts';
import type { Finding } from '../types.ts';
import { type Case, findingOf, idsOf } from './finding.ts';

/* The rules that keep a comparison from being GREEN where it could not have found a drop. */

/** A git ref has only what was committed, so an agent from there can fail for a reason that says nothing of its code. */
export function baselineFailed({ base, pairs }: Case): Finding[] {
  if (!('tallies' in base) || !base.isFromRef || base.config.files_hash === undefined) return [];
  if (pairs.length === 0 || pairs.some(({ all }) => all.before.passed > 0)) return [];
  return [
    findingOf(base, {
      rule: 'baseline_failed',
      level: 'YELLOW',
      message:
        'The agent at the ref passed no trial, so no drop could show. ' +
        'If it needs files that git ignores, build them in its `install`',
      tasks: idsOf(pairs),
    }),
  ];
}

/**
 * `--decide` stops for one comparison. Its few trials need not settle another: after a regrade, against another run or
 * version, or where another version was RED first.
 */
export function stoppedEarly({ candidate, pairs }: Case, undecided: boolean): Finding[] {
  if (!trialsIn(candidate).skipped) return [];
  const unconfirmed = pairs.filter((pair) => {
    const { task, skipped = 0 } = candidate.tallies.get(pair.after.task_id) ?? {};
    const had = (task?.trials ?? 0) - skipped;
    return skipped > 0 && trialsToConfirm(pair, had) > had;
  });
  if (!undecided && unconfirmed.length === 0) return [];
  const open = undecided ? 'settle this comparison' : `tell whether ${count(unconfirmed.length, 'task')} broke`;
  return [
    findingOf(candidate, {
      rule: 'stopped_early',
      level: 'YELLOW',
      message: `--decide stopped before it had the trials to ${open}. A new run would have them`,
      tasks: idsOf(unconfirmed),
    }),
  ];
}
