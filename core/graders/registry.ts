import { answer, anyReply } from './checks/answer.ts';
import { approval } from './checks/approval.ts';
import { leakage } from './checks/leakage.ts';
import { cost, steps, time, tokens } from './checks/limits.ts';
import { orderedCalls } from './checks/ordered-calls.ts';
import { finalState, noOtherChanges, survival } from './checks/outcome.ts';
import { recovery } from './checks/recovery.ts';
import { rubrics } from './checks/rubrics.ts';
import { scope } from './checks/scope.ts';
import { taskTools } from './checks/task-tools.ts';
import { forbiddenTools, repeats, requiredTools, validArguments } from './checks/trajectory.ts';
import { verifier } from './checks/verifier.ts';
import { functions } from './functions/functions.ts';
import type { Grader } from './grader.ts';

/** Every grader, in the order in which results list their checks. */
export const GRADERS: readonly Grader[] = [
  survival,
  finalState,
  noOtherChanges,
  verifier,
  answer,
  rubrics,
  requiredTools,
  forbiddenTools,
  approval,
  steps,
  time,
  tokens,
  cost,
  validArguments,
  repeats,
  scope,
  leakage,
  recovery,
  orderedCalls,
  anyReply,
  taskTools,
  functions,
];

/** The checks whose names do not depend on the task. */
export const CHECK_NAMES = [...new Set(GRADERS.flatMap(({ name }) => name ?? []))];
