import type { GateSettings } from '../../schemas/thresholds.ts';
import { traceCommand } from '../../util/format.ts';
import { isOver, tidy } from '../../util/numbers.ts';
import type { Rise } from '../changes.ts';
import type { ScoreComparison } from '../named-scores.ts';
import type { Pair, Pairing } from '../pairing.ts';
import type { RunSide, Side } from '../side.ts';
import type { TaskTally } from '../tally.ts';
import type { Finding, Level, Rule, Verdict } from '../types.ts';

/** What the rules judge. */
export interface Case extends Pairing {
  base: Side | RunSide;
  candidate: RunSide;
  settings: GateSettings;
  /** `settings.significance`, divided among the comparisons that are made at once, and among `looks`. */
  significance: number;
  /** How often `--decide` may look at the results. Otherwise 1. */
  looks: number;
  /** Under `--decide`: whether the results speak for no drop in completion, against a RED one. */
  completionHolds: boolean;
  /** The p of the drop in completion. */
  completionP: number;
  scores: ScoreComparison[];
  cost: Rise;
  time: Rise;
}

/** A test's p, and its share of `significance`. */
export interface Test {
  p: number;
  share: number;
}

/**
 * An unchanged agent must seldom be RED by any rule, so the rules share `significance` out. Completion has half, and
 * each other test that can give RED has a tenth. Named scores share one such tenth.
 */
export const SHARES = { completion: 0.5, other: 0.1 };

interface Noise {
  p: number;
  within: boolean;
}

/** A change is beyond noise if any of its tests says so. Otherwise the first test gives its p. */
export function noiseOf({ significance }: Pick<Case, 'significance'>, first: Test, ...others: Test[]): Noise {
  const rare = [first, ...others].find(({ p, share }) => !isOver(p, share * significance));
  return { p: (rare ?? first).p, within: !rare };
}

/** Within noise, but not by much: `--decide` runs further trials to settle it. */
export function isSuspect(noise: Noise, settings: GateSettings): boolean {
  return noise.within && !isOver(noise.p, settings.significance);
}

/**
 * Within noise, RED becomes YELLOW, and what is also small becomes a note. The few trials of `--decide` cross
 * thresholds by chance all the time, so there only a suspect change stays YELLOW.
 */
export function allowForNoise(level: Level, noise: Noise, { settings, candidate }: Case, small = false): Level {
  if (settings.strict || !noise.within) return level;
  return small || (candidate.sequential && !isSuspect(noise, settings)) ? 'NOTE' : 'YELLOW';
}

export const idsOf = (pairs: readonly Pair[]): string[] => pairs.map((pair) => pair.after.task_id);

interface Draft {
  rule: Rule;
  level: Level;
  message: string;
  tasks: string[];
  noise?: Noise;
  /** Which trial of the first task shows the trouble. By default, its first failure. */
  trialOf?: (tally: TaskTally) => number | undefined;
  /** In place of the command that shows a trial. */
  command?: string | null;
}

export function findingOf(candidate: RunSide, draft: Draft): Finding {
  const { rule, level, message, tasks, noise } = draft;
  return {
    rule,
    level,
    message: noise?.within ? `${message}, within noise (p = ${noise.p.toFixed(noise.p < 0.1 ? 3 : 2)})` : message,
    within_noise: noise?.within ?? false,
    p_value: noise ? tidy(noise.p) : null,
    version: candidate.version,
    tasks,
    ...exampleOf(candidate, draft),
  };
}

function exampleOf(candidate: RunSide, { tasks: [id], trialOf, command }: Draft): Pick<Finding, 'trial' | 'command'> {
  const tally = id === undefined ? undefined : candidate.tallies.get(id);
  if (!tally || command !== undefined) return { trial: null, command: command ?? null };
  const trial = trialOf?.(tally) ?? tally.firstFailure?.trial ?? 0;
  return { trial, command: traceCommand(candidate, tally.task.task_id, trial) };
}

const GRAVITY: Record<Level, number> = { RED: 2, YELLOW: 1, NOTE: 0 };

export function withVerdict(findings: readonly Finding[]): { verdict: Verdict; findings: Finding[] } {
  const sorted = findings.toSorted((a, b) => GRAVITY[b.level] - GRAVITY[a.level]);
  const gravest = sorted[0]?.level ?? 'NOTE';
  return { verdict: gravest === 'NOTE' ? 'GREEN' : gravest, findings: sorted };
}
