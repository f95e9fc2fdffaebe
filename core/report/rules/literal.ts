import type { GateSettings } from '../../schemas/thresholds.ts';
import { percent, someOf } from '../../util/format.ts';
import { isOver, sumOf } from '../../util/numbers.ts';
import { count } from '../../util/text.ts';
import { differenceInWords } from '../comparison-words.ts';
import { reliabilityOf } from '../figures.ts';
import { worstFirst } from '../pairing.ts';
import { differencesOf } from '../setup.ts';
import { type RunSide, trialsIn } from '../side.ts';
import { countTrials } from '../tally.ts';
import type { Finding, Level } from '../types.ts';
import { type Case, findingOf, idsOf } from './finding.ts';

/* The rules that make no allowance for noise. */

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

export function setupChanged({ base, candidate, pairs }: Case): Finding[] {
  const ofSuite =
    base.setup && candidate.setup
      ? differencesOf(base.setup, candidate.setup)
      : differencesOf({ judge: base.judge }, { judge: candidate.judge });
  const ofTasks = pairs.flatMap(({ before, after }) => {
    const differences = before.setup && after.setup ? differencesOf(before.setup, after.setup) : [];
    return differences.length > 0 ? [{ id: after.task_id, differences }] : [];
  });
  const changes = new Set([...ofSuite, ...ofTasks.flatMap((task) => task.differences)].map(differenceInWords));
  if (changes.size === 0) return [];
  return [
    findingOf(candidate, {
      rule: 'setup_changed',
      level: 'YELLOW',
      message: `The set-up changed, so a worse agent could score the same: ${someOf([...changes], 5)}`,
      tasks: ofSuite.length > 0 ? idsOf(pairs) : ofTasks.map((task) => task.id),
      command: null,
    }),
  ];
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
  const open = [...side.tallies.values()].filter((tally) => {
    const own = countTrials([tally]);
    return own.errored + own.pending > 0;
  });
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
