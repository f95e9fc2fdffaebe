import { type GateSettings, gateSettings } from '../schemas/thresholds.ts';
import { meanOf } from '../util/numbers.ts';
import { changeIn, costRise, smallestDetectableDrop, timeRise } from './changes.ts';
import { compareScores } from './named-scores.ts';
import { dropIn, type Pair, type Pairing, pairTasks, tasksById, worstFirst } from './pairing.ts';
import { COMPLETION, type Passes, permutationTest, RELIABILITY, rateOf, reliabilityOf } from './permutation.ts';
import { completionDrop, easyTaskFailed, harderTasksDrop, reliabilityDrop, scoreDrop } from './rules/drops.ts';
import { baselineFailed, stoppedEarly } from './rules/evidence.ts';
import { type Case, isSuspect, noiseOf, SHARES, withVerdict } from './rules/finding.ts';
import { costIncrease, costUnknown, timeIncrease } from './rules/increases.ts';
import { incomplete, minReliability, newFailureModes, setupChanged, tasksChanged } from './rules/literal.ts';
import { safetyDegraded } from './rules/safety.ts';
import { completionHolds, looksUpTo, varianceFrom } from './sequential.ts';
import { differencesOf } from './setup.ts';
import { type RunSide, type Side, sideOf } from './side.ts';
import { differenceInterval, passAllK } from './statistics.ts';
import type { RunTally } from './tally.ts';
import type { Comparison, Gate, Report, TaskChange, VersionOfRun } from './types.ts';

const RULES = [
  safetyDegraded,
  completionDrop,
  reliabilityDrop,
  scoreDrop,
  easyTaskFailed,
  costIncrease,
  costUnknown,
  harderTasksDrop,
  timeIncrease,
  newFailureModes,
  tasksChanged,
  setupChanged,
  baselineFailed,
];

/** Holds a run's further versions to its first, and every version to the baseline and the thresholds. */
export function compareVersions(
  tally: RunTally,
  baseline: Side | null,
  suiteTaskIds?: readonly string[],
): Pick<Report, 'comparisons' | 'gate'> {
  const settings = gateSettings(tally.run.thresholds);
  // Sides take memory for every task, and a lone version with no gate needs none.
  const isHeld = tally.versions.size > 1 || baseline !== null || settings.min_reliability !== null;
  const sides = isHeld ? [...tally.versions.values()].map((version) => sideOf(tally, version, suiteTaskIds)) : [];
  const [first, ...others] = sides;
  return {
    comparisons: first ? others.map((side) => compare(first, side, settings, others.length)) : [],
    // Under --against, the first version is the baseline.
    gate: tally.run.against && first ? gateOf(first, others, settings) : gateOf(baseline, sides, settings),
  };
}

/** Each version is held to the baseline and the thresholds, and the worst verdict stands. */
function gateOf(baseline: Side | null, versions: readonly RunSide[], settings: GateSettings): Gate | null {
  if (!baseline && settings.min_reliability === null) return null;
  const comparisons = baseline ? versions.map((version) => compare(baseline, version, settings, versions.length)) : [];
  const findings = baseline
    ? comparisons.flatMap((comparison) => comparison.findings)
    : versions.flatMap((version) => [...minReliability(version, settings), ...incomplete(version)]);
  return { ...withVerdict(findings), strict: settings.strict, baseline: baseline && nameOf(baseline), comparisons };
}

/** Holds `candidate` to `base` by every rule of the gate. It is one of `atOnce` comparisons, which share the risk. */
export function compare(base: Side | RunSide, candidate: RunSide, settings: GateSettings, atOnce = 1): Comparison {
  const pairing = pairTasks(base, candidate);
  const { pairs } = pairing;
  const tallies = [...candidate.tallies.values()];
  const mostTrials = tallies.reduce((most, { task }) => Math.max(most, task.trials), 1);
  const looks = candidate.sequential ? looksUpTo(mostTrials).length : 1;
  const isLastLook = tallies.every(({ counted, task }) => counted === task.trials);
  const completionTest = permutationTest(pairs, COMPLETION);
  const subject: Case = {
    ...pairing,
    base,
    candidate,
    settings,
    significance: settings.significance / atOnce / looks,
    looks,
    completionHolds: candidate.sequential && completionHolds(pairs, settings.completion_drop.red, isLastLook),
    completionP: completionTest.p,
    scores: compareScores(pairs),
    cost: costRise(pairs),
    time: timeRise(pairs),
  };
  const { verdict, findings } = withVerdict([
    ...RULES.flatMap((rule) => rule(subject)),
    ...minReliability(candidate, settings),
    ...incomplete(candidate),
    // The gaps of a baseline were accepted when it was pinned.
    ...('tallies' in base ? incomplete(base) : []),
  ]);

  const completionGains = pairs.map((pair) => -dropIn(pair));
  const reliabilityGains = pairs.map((pair) => -RELIABILITY.drop(pair));
  const completion_delta = meanOf(completionGains, (gain) => gain);
  const swapped = ({ before, after }: Pair) => ({ before: after, after: before });
  const changeP = (completion_delta ?? 0) > 0 ? permutationTest(pairs.map(swapped), COMPLETION).p : completionTest.p;
  const drop = findings.find(({ rule }) => rule === 'completion_drop');
  const doubts = findings.filter(({ level, within_noise }) => level === 'YELLOW' && within_noise);
  const undecided =
    verdict !== 'RED' &&
    ((candidate.sequential
      ? !subject.completionHolds && !(isLastLook && drop?.within_noise === false)
      : drop?.within_noise === true) ||
      doubts.some(({ p_value }) => isSuspect({ p: p_value ?? 1, within: true }, settings)));
  return {
    base: nameOf(base),
    candidate: nameOf(candidate),
    ...withVerdict([...findings, ...(verdict === 'RED' ? [] : stoppedEarly(subject, undecided))]),
    tasks_compared: pairs.length,
    tasks_in_base: base.tasks.length,
    completion: changeIn((side) => meanOf(pairs, (pair) => rateOf(pair[side]))),
    completion_delta,
    interval: differenceInterval(completionGains),
    beyond_noise: !(drop?.within_noise ?? noiseOf(subject, { p: changeP, share: SHARES.completion }).within),
    with_changed_tasks: withChangedTasks(base, candidate, pairing),
    reliability: changeIn((side) => meanOf(pairs, (pair) => reliabilityOf(pair, side))),
    reliability_delta: meanOf(reliabilityGains, (gain) => gain),
    reliability_interval: differenceInterval(reliabilityGains),
    scores: Object.fromEntries(subject.scores.map(({ name, p: _p, fellIn: _tasks, ...change }) => [name, change])),
    cost_per_success_usd: { before: subject.cost.before, after: subject.cost.after },
    time_seconds: { before: subject.time.before, after: subject.time.after },
    smallest_detectable_drop: smallestDetectableDrop(pairs, completionTest, subject.significance * SHARES.completion),
    broke: turned(pairs, dropIn),
    // A flaky task that passes its few trials is not thereby fixed.
    fixed: turned(pairs, (pair) =>
      pair.before.passed > 0 && pair.after.trials < pair.before.trials ? 0 : -dropIn(pair),
    ),
    differences: differencesOf(
      { ...base.config, ...(candidate.commit && base.commit && { commit: base.commit }) },
      { ...candidate.config, ...(candidate.commit && base.commit && { commit: candidate.commit }) },
    ),
    undecided,
    needs_deeper_baseline:
      undecided && !('tallies' in base) && varianceFrom(pairs, 'before') >= varianceFrom(pairs, 'after'),
  };
}

function nameOf({ run_id, version }: VersionOfRun): VersionOfRun {
  return { run_id, version };
}

/** The paired rates leave out edited and new tasks, and so could read "100% → 100%" while those fail. */
function withChangedTasks(
  base: Side,
  candidate: Side,
  { pairs, edited, added }: Pairing,
): Comparison['with_changed_tasks'] {
  const [befores, afters] = [tasksById(base), tasksById(candidate)];
  const changed = [...edited, ...added].flatMap((id) => afters.get(id) ?? []);
  if (changed.length === 0) return null;
  const tasks = [...pairs.map(({ after }) => after), ...changed].map((after) => ({
    after,
    before: befores.get(after.task_id),
  }));
  const change = (rate: (own: Passes, k: number) => number) =>
    changeIn((side) => {
      const rates = tasks.flatMap(({ before, after }) => {
        const own = { before, after }[side];
        return own ? rate(own, Math.min(after.trials, before?.trials ?? after.trials)) : [];
      });
      return meanOf(rates, (each) => each);
    });
  return {
    tasks: changed.length,
    completion: change(rateOf),
    reliability: change(({ passed, trials }, k) => passAllK(passed, trials, k)),
  };
}

/** The tasks that moved between passing always, sometimes and never, in the direction that `change` measures. */
function turned(pairs: readonly Pair[], change: (pair: Pair) => number): TaskChange[] {
  const standing = (rate: number): number => Math.floor(rate) + Math.ceil(rate);
  const moved = pairs.filter(({ all }) => standing(rateOf(all.before)) !== standing(rateOf(all.after)));
  return worstFirst(moved, change).map(({ after: { task_id }, all: { before, after } }) => ({
    task_id,
    before: { passed: before.passed, trials: before.trials },
    after,
  }));
}
