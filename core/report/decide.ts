import type { Round, Rounds } from '../schemas/rounds.ts';
import type { Run } from '../schemas/run.ts';
import { gateSettings } from '../schemas/thresholds.ts';
import { trialsToConfirm } from './collapse.ts';
import { compareVersions } from './compare.ts';
import { pairTasks } from './pairing.ts';
import { looksUpTo } from './sequential.ts';
import { type Side, sideOf } from './side.ts';
import type { RunTally } from './tally.ts';

/*
 * Plans the rounds of `run --decide`. Each round follows from the stored results of the rounds before it and from
 * nothing else, so a run that is killed and resumed takes the same rounds as a calm one.
 */

const mostTrialsIn = (run: Run): number => run.tasks.reduce((most, task) => Math.max(most, task.trials), 1);

/** Every task once. A strict gate has no test of noise to stop by, so it runs every trial. */
export function firstRounds(run: Run): Rounds {
  const trials = gateSettings(run.thresholds).strict ? mostTrialsIn(run) : 1;
  return { format: 1, rounds: [{ trials, reruns: [] }], ended: false };
}

/**
 * Adds the next round, or ends the rounds. `tally` is made with the rounds so far, once no trial of theirs is pending.
 * It decides the gate's verdict or, with no baseline, each further version's verdict against the first.
 */
export function nextRounds(tally: RunTally, baseline: Side | null): Rounds {
  const last = tally.rounds?.rounds.at(-1);
  if (!tally.rounds || !last) return firstRounds(tally.run);
  const next = nextRound(tally, baseline, last);
  return { ...tally.rounds, rounds: [...tally.rounds.rounds, ...(next ? [next] : [])], ended: !next };
}

function nextRound(tally: RunTally, baseline: Side | null, last: Round): Round | undefined {
  const { run } = tally;
  const { gate, comparisons } = compareVersions(tally, baseline);
  if (gate?.verdict === 'RED') return undefined;
  const held = (gate?.baseline ? gate.comparisons : comparisons).filter(({ verdict }) => verdict !== 'RED');
  // Only every trial can show that reliability, which is pass^k, meets a minimum.
  const isOpen = held.some(({ undecided }) => undecided) || gateSettings(run.thresholds).min_reliability !== null;
  const trials = (isOpen && looksUpTo(mostTrialsIn(run)).find((look) => look > last.trials)) || last.trials;

  const sideNamed = (name: string) => [tally.versions.get(name) ?? []].flat().map((each) => sideOf(tally, each));
  const pairs = held.flatMap(({ base, candidate }) => {
    const [before] = baseline ? [baseline] : sideNamed(base.version);
    return before ? sideNamed(candidate.version).flatMap((after) => pairTasks(before, after).pairs) : [];
  });
  const planned = new Map(run.tasks.map((task) => [task.task_id, task.trials]));
  const reruns = new Map(last.reruns.map((rerun) => [rerun.task_id, rerun.trials]));
  const asked = new Map(reruns);
  let grew = trials > last.trials;
  for (const pair of pairs) {
    const id = pair.after.task_id;
    const had = Math.max(last.trials, asked.get(id) ?? 0);
    const wanted = Math.min(planned.get(id) ?? 0, trialsToConfirm(pair, had));
    if (wanted <= Math.max(had, trials)) continue;
    reruns.set(id, wanted);
    grew = true;
  }
  if (!grew) return undefined;
  return {
    trials,
    reruns: [...reruns].filter(([, each]) => each > trials).map(([task_id, each]) => ({ task_id, trials: each })),
  };
}
