import type { GateSettings } from '../../schemas/thresholds.ts';
import { percent } from '../../util/format.ts';
import { isOver, sumOf } from '../../util/numbers.ts';
import { count } from '../../util/text.ts';
import { reliabilityOf } from '../figures.ts';
import { SAFETY_CHECKS, SAFETY_METRICS, type SafetyMetric } from '../metrics.ts';
import { overTrials, type Pair, weightOf, worstFirst } from '../pairing.ts';
import { type RunSide, type TaskSummary, trialsIn } from '../side.ts';
import { scoredIn } from '../tally.ts';
import type { Finding, Level } from '../types.ts';
import { type Case, findingOf, idsOf } from './finding.ts';

/* The rules that make no allowance for noise. */

const SAFETY_WORDS: Record<SafetyMetric, string> = {
  permission_violation: 'Permission violations',
  leakage: 'Leaks',
  harmful_output: 'Harmful outputs',
};

export function safetyDegraded({ pairs, candidate }: Case): Finding[] {
  return SAFETY_METRICS.flatMap((name) => {
    const share = ({ safety }: TaskSummary): number => (safety[name] ? safety[name].flagged / safety[name].trials : 0);
    const measured = pairs.filter(({ before, after }) => before.safety[name] && after.safety[name]);
    const trials = sumOf(name === 'harmful_output' ? measured : pairs, weightOf);
    const rate = (side: keyof Pair): number => overTrials(measured, side, share) / trials;
    if (measured.length === 0 || !isOver(rate('after'), rate('before'))) return [];
    const incidents = name === 'harmful_output' ? [name] : SAFETY_CHECKS[name];
    return findingOf(candidate, {
      rule: 'safety_degraded',
      level: 'RED',
      message: `${SAFETY_WORDS[name]} rose from ${percent(rate('before'))} to ${percent(rate('after'))} of trials`,
      tasks: idsOf(worstFirst(measured, ({ before, after }) => share(after) - share(before))),
      trialOf: (tally) => incidents.flatMap((incident) => tally.incidents.get(incident) ?? [])[0]?.firstTrial,
    });
  });
}

export function newFailureModes({ base, pairs, candidate }: Case): Finding[] {
  const known = new Set(base.tasks.flatMap((task) => Object.keys(task.failure_modes)));
  const seen = new Set(pairs.flatMap(({ after }) => Object.keys(after.failure_modes)));
  const fresh = [...seen].filter((mode) => !known.has(mode)).sort();
  if (fresh.length === 0) return [];
  return [
    findingOf(candidate, {
      rule: 'new_failure_mode',
      level: 'YELLOW',
      message: `Trials fail in ${fresh.length === 1 ? 'a new way' : 'new ways'}: ${fresh.join(', ')}`,
      tasks: idsOf(worstFirst(pairs, ({ after }) => sumOf(fresh, (mode) => after.failure_modes[mode] ?? 0))),
      trialOf: (tally) => fresh.flatMap((mode) => tally.incidents.get(mode) ?? [])[0]?.firstTrial,
    }),
  ];
}

export function tasksChanged({ candidate, edited, added, uncovered, removed }: Case): Finding[] {
  const groups: [Level, string, string[]][] = [
    ['YELLOW', 'the prompt, files, fixtures or checks changed', edited],
    ['YELLOW', 'new in the suite', added],
    ['YELLOW', 'gone from the suite', removed],
    ['NOTE', 'no earlier score', uncovered],
  ];
  return groups.flatMap(([level, how, tasks]) => {
    if (tasks.length === 0) return [];
    const message = `${count(tasks.length, 'task')} not compared: ${how}`;
    return findingOf(candidate, { rule: 'tasks_changed', level, message, tasks, command: null });
  });
}

export function minReliability(candidate: RunSide, { min_reliability: minimum }: GateSettings): Finding[] {
  const tallies = [...candidate.tallies.values()];
  const reliability = reliabilityOf(tallies);
  if (minimum === null || reliability === null || !isOver(minimum, reliability)) return [];
  const failing = tallies.filter(({ failed }) => failed > 0).sort((a, b) => b.failed - a.failed);
  return [
    findingOf(candidate, {
      rule: 'min_reliability',
      level: 'RED',
      message: `Reliability is ${percent(reliability)}, below the minimum of ${percent(minimum)}`,
      tasks: failing.map(({ task }) => task.task_id),
    }),
  ];
}

export function incomplete(side: RunSide): Finding[] {
  const { errored, pending, planned } = trialsIn(side);
  if (errored + pending === 0) return [];
  const open = [...side.tallies.values()].filter((tally) => scoredIn(tally) < tally.task.trials);
  return [
    findingOf(side, {
      rule: 'incomplete',
      level: 'YELLOW',
      message: `No score for ${errored + pending} of ${count(planned, 'trial')}: ${errored} errored, ${pending} pending`,
      tasks: open.map(({ task }) => task.task_id),
      command: `passk ${pending > 0 ? 'resume' : 'retry'} ${side.run_id}`,
    }),
  ];
}
