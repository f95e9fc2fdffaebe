import { trialsOf } from '../../core/schemas/plan.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import type { Run } from '../../core/schemas/run.ts';
import { count } from '../../core/util/text.ts';

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function sizeOf(run: Run): string {
  const versions = run.versions.map((version) => version.name).join(', ');
  return `${count(trialsOf(run).length, 'trial')} of ${count(run.tasks.length, 'task')}, with ${versions}`;
}

export function resumeCommand(run: Run, queue: string): string {
  return `passk resume ${run.run_id}${isOwnQueue(queue) || run.kind !== 'run' ? '' : ` --queue ${queue}`}`;
}
