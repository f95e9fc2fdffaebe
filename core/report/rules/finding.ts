import type { GateSettings } from '../../schemas/thresholds.ts';
import { traceCommand } from '../../util/format.ts';
import { isOver, tidy } from '../../util/numbers.ts';
import type { Rise } from '../changes.ts';
import type { Pair, Pairing } from '../pairing.ts';
import type { RunSide, Side } from '../side.ts';
import type { TaskTally } from '../tally.ts';
import type { Finding, Level, Rule, Verdict } from '../types.ts';

/** What the rules judge. */
export interface Case extends Pairing {
  base: Side;
  candidate: RunSide;
  settings: GateSettings;
  /** The p of the drop in completion. */
  completionP: number;
  cost: Rise;
  time: Rise;
}

interface Noise {
  p: number;
  within: boolean;
}

export function noiseOf(p: number, steady: boolean, settings: GateSettings): Noise {
  return { p, within: !steady && isOver(p, settings.significance) };
}

/** Within noise, RED becomes YELLOW, and what is also small becomes a note. */
export function allowForNoise(level: Level, noise: Noise, settings: GateSettings, small = false): Level {
  if (settings.strict || !noise.within) return level;
  return small ? 'NOTE' : 'YELLOW';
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

export function judged(findings: readonly Finding[]): { verdict: Verdict; findings: Finding[] } {
  const sorted = findings.toSorted((a, b) => GRAVITY[b.level] - GRAVITY[a.level]);
  const gravest = sorted[0]?.level ?? 'NOTE';
  return { verdict: gravest === 'NOTE' ? 'GREEN' : gravest, findings: sorted };
}
