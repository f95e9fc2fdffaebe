import type { JsonObject } from '../schemas/json.ts';
import type { Task } from '../schemas/task.ts';
import type { ToolSpec } from '../schemas/tools.ts';
import type { ToolCallEvent, Trace } from '../schemas/trace.ts';
import type { Verdict } from './checks/verdict.ts';
import type { GraderEnding } from './functions/grader-sandbox.ts';

/** What the judge decided. It is empty where the judge was asked and gave no verdict. */
export interface Judged {
  /** The verdicts on the task's own rubrics, by the check that each decides. */
  rubrics?: Record<string, Verdict>;
  /** Whether the agent told the user that a tool call failed. */
  admitsFailure?: boolean;
}

/** What was read or run for a trial's checks, beyond its trace. */
export interface Observed {
  /** The tools' state at the start. */
  fixtures?: JsonObject;
  /** How each of the user's graders ended, by name. */
  endings?: ReadonlyMap<string, GraderEnding>;
}

/** All that is known about a finished trial. Whatever needs a sandbox or a model has run already, and left its output here. */
export interface Evidence extends Observed {
  task: Task;
  trace: Trace;
  tools: readonly ToolSpec[];
  /** The trace's calls, with the names and effects that `tools` gives them. */
  calls: readonly ToolCallEvent[];
  /** Undefined where the suite has no judge. */
  judged: Judged | undefined;
}

export interface Grade {
  /** The key under `grading.checks` and `grading.scores`. Verdicts that share a name must all hold. */
  name: string;
  /** Left out for a score that is only reported. */
  verdict?: Verdict;
  /** From 0 to 1. */
  score?: number;
  /** Shown as the evidence if the trial passes. */
  summary?: string;
  /** Shown in the report. Trials that share a cause should share its wording. */
  warning?: string;
}

/** Turns evidence into named grades. It is a pure function, so that it serves `run`, `regrade` and `ingest` alike. */
export interface Grader {
  /** The check that it decides, where that is the same for every task. */
  name?: string;
  /**
   * A goal is something that the agent must do, and a rule something that it must not do. Where a trace has a gap, a
   * goal may have been met in it, and a rule may have been broken in it.
   */
  kind: 'goal' | 'rule';
  /** Whether its verdict depends on knowing every tool call. */
  readsCalls?: boolean;
  /** The tools whose calls it looks for, where it reads calls. */
  toolsSought?(evidence: Evidence): readonly string[];
  /** Whether it may read the state of the task's tools. */
  readsState?: boolean;
  /** Whether it says nothing about an agent that never connected to the task's tools. */
  needsTaskTools?: boolean;
  /** Empty where it does not apply to the task. */
  grade(evidence: Evidence): Grade[];
}

/** A grader with one check. `decide` returns undefined where the check does not apply to the task. */
export function defineCheck(
  traits: Omit<Grader, 'grade'> & { name: string },
  decide: (evidence: Evidence) => Verdict | undefined,
): Grader {
  return {
    ...traits,
    grade(evidence) {
      const verdict = decide(evidence);
      return verdict === undefined ? [] : [{ name: traits.name, verdict }];
    },
  };
}

/** The verdicts of these graders, for a check that builds on others. */
export function verdictsOf(graders: readonly Grader[], evidence: Evidence): (Verdict | undefined)[] {
  return graders.flatMap((grader) => grader.grade(evidence)).map(({ verdict }) => verdict);
}
