import { GRADER_MEMORY_MB, MAX_GRADER_SANDBOXES } from '../schemas/graders.ts';
import { memoryOfServices } from '../schemas/services.ts';
import { isOwnAgent, type Version } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';

/** A waiting sandbox takes far less. An own agent stays in memory throughout, and others only while a command runs. */
const MB_PER_TRIAL = { builtIn: 256, ownAgent: 512 };
/** Services and graders' sandboxes stay too, and are reckoned at the same share of their limit as an own agent. */
const USUAL_SHARE = 1 / 4;

/** How many of a run's largest trials an engine with this much memory can hold at once. It is at least one. */
export function trialsThatFit(memoryMb: number, tasks: readonly Task[], versions: readonly Version[]): number {
  const servicesMb = tasks.reduce((most, { services }) => Math.max(most, memoryOfServices(services)), 0);
  const trialMb = MB_PER_TRIAL[versions.some(isOwnAgent) ? 'ownAgent' : 'builtIn'] + servicesMb * USUAL_SHARE;
  // All trials share the graders' sandboxes.
  const gradersMb = tasks.some(({ graders }) => graders?.length) ? MAX_GRADER_SANDBOXES * GRADER_MEMORY_MB : 0;
  return Math.max(1, Math.ceil((memoryMb - gradersMb * USUAL_SHARE) / trialMb));
}
