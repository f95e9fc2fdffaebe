import type { Suite } from './suite.ts';
import type { Task } from './task.ts';

const indexes = new WeakMap<Suite, Map<string, Task>>();

/** A production trace belongs to no task, and is held to the suite's defaults. */
export function taskOf(suite: Suite, taskId: string): Task {
  const index = indexes.get(suite) ?? new Map(suite.tasks.map((task) => [task.task_id, task]));
  indexes.set(suite, index);
  return index.get(taskId) ?? { ...suite.defaults, task_id: taskId };
}
