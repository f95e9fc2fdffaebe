import { hashJson } from '../util/hash.ts';
import { parseJson } from './exact-number.ts';
import type { Task } from './task.ts';

/** All that the agent meets in a task, but for its tools and image, which are among the things a team compares. */
export function situationOf(task: Task): unknown {
  const { input, history, attachments, files, fixtures, approvals, faults, recording, user } = task;
  return {
    input,
    history,
    attachments,
    files,
    fixtures,
    approvals,
    faults,
    recording,
    user,
    setup: task.sandbox.setup,
  };
}

/** Equal where two tasks have the same prompt, files, fixtures and checks. Labels and prose do not count. */
export function fingerprintOf(task: Task): string {
  const { outcome: _prose, ...expect } = task.expect;
  // A test case's 2.0 counts as 2, as it does in the baselines that are already pinned.
  const verification = task.verification && parseJson(JSON.stringify(task.verification));
  // A grader can read a task's metadata, which is otherwise only a label.
  const graders = task.graders && [
    task.metadata,
    task.graders.map(({ name, min, function: called, code_hash }) => ({ name, min, called, code_hash })),
  ];
  const checks = { expect, verification, constraints: task.constraints, graders };
  return hashJson({ situation: situationOf(task), checks }).slice(0, 16);
}
