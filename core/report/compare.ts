import type { GateSettings } from '../schemas/thresholds.ts';
import { meanOf } from '../util/numbers.ts';
import { changeIn, costRise, smallestDetectableDrop, timeRise } from './changes.ts';
import { dropIn, type Pair, pairTasks, worstFirst } from './pairing.ts';
import { COMPLETION, permutationTest, RELIABILITY, rateOf, reliabilityOf } from './permutation.ts';
import { completionDrop, easyTaskFailed, harderTasksDrop, reliabilityDrop } from './rules/drops.ts';
import { type Case, judged } from './rules/finding.ts';
import { costIncrease, costUnknown, timeIncrease } from './rules/increases.ts';
import { incomplete, minReliability, newFailureModes, safetyDegraded, tasksChanged } from './rules/literal.ts';
import type { RunSide, Side } from './side.ts';
import { differenceInterval } from './statistics.ts';
import type { Comparison, Gate, TaskChange, VersionOfRun } from './types.ts';

const RULES = [
  safetyDegraded,
  completionDrop,
  reliabilityDrop,
  easyTaskFailed,
  costIncrease,
  costUnknown,
  harderTasksDrop,
  timeIncrease,
  newFailureModes,
  tasksChanged,
];

/** Holds `candidate` to `base` by every rule of the gate. */
export function compare(base: Side | RunSide, candidate: RunSide, settings: GateSettings): Comparison {
  const pairing = pairTasks(base, candidate);
  const { pairs, steady } = pairing;
  const completionTest = permutationTest(pairs, COMPLETION);
  const [cost, time] = [costRise(pairs), timeRise(pairs)];
  const subject: Case = { ...pairing, base, candidate, settings, completionP: completionTest.p, cost, time };
  const completionGains = pairs.map((pair) => -dropIn(pair));
  const reliabilityGains = pairs.map((pair) => -RELIABILITY.drop(pair));
  return {
    base: nameOf(base),
    candidate: nameOf(candidate),
    ...judged([
      ...RULES.flatMap((rule) => rule(subject)),
      ...minReliability(candidate, settings),
      ...incomplete(candidate),
      // The gaps of a baseline were accepted when it was pinned.
      ...('tallies' in base ? incomplete(base) : []),
    ]),
    tasks_compared: pairs.length,
    tasks_in_base: base.tasks.length,
    completion: changeIn((side) => meanOf(pairs, (pair) => rateOf(pair[side]))),
    completion_delta: meanOf(completionGains, (gain) => gain),
    interval: differenceInterval(completionGains),
    reliability: changeIn((side) => meanOf(pairs, (pair) => reliabilityOf(pair, side))),
    reliability_delta: meanOf(reliabilityGains, (gain) => gain),
    reliability_interval: differenceInterval(reliabilityGains),
    cost_per_success_usd: { before: cost.before, after: cost.after },
    time_seconds: { before: time.before, after: time.after },
    smallest_detectable_drop: smallestDetectableDrop(pairs, completionTest, { ...settings, steady }),
    broke: turned(pairs, dropIn),
    fixed: turned(pairs, (pair) => -dropIn(pair)),
  };
}

/** Each version is held to the baseline and the thresholds, and the worst verdict stands. */
export function gateOf(baseline: Side | null, versions: readonly RunSide[], settings: GateSettings): Gate | null {
  if (!baseline && settings.min_reliability === null) return null;
  const comparisons = baseline ? versions.map((version) => compare(baseline, version, settings)) : [];
  const findings = baseline
    ? comparisons.flatMap((comparison) => comparison.findings)
    : versions.flatMap((version) => [...minReliability(version, settings), ...incomplete(version)]);
  return { ...judged(findings), strict: settings.strict, baseline: baseline && nameOf(baseline), comparisons };
}

function nameOf({ run_id, version }: VersionOfRun): VersionOfRun {
  return { run_id, version };
}

/** The tasks that moved between passing always, sometimes and never, in the direction that `change` measures. */
function turned(pairs: readonly Pair[], change: (pair: Pair) => number): TaskChange[] {
  const standing = (rate: number): number => Math.floor(rate) + Math.ceil(rate);
  const moved = pairs.filter(({ before, after }) => standing(rateOf(before)) !== standing(rateOf(after)));
  return worstFirst(moved, change).map(({ before, after }) => ({
    task_id: after.task_id,
    before: { passed: before.passed, trials: before.trials },
    after: { passed: after.passed, trials: after.trials },
  }));
}
