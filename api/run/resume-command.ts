import { isOwnQueue } from '../../core/schemas/queues.ts';
import type { Run } from '../../core/schemas/run.ts';

export function resumeCommand({ run_id, kind }: Pick<Run, 'run_id' | 'kind'>, queue: string): string {
  return `passk resume ${run_id}${isOwnQueue(queue) || kind !== 'run' ? '' : ` --queue ${queue}`}`;
}
