export const STANDING_QUEUE = 'passk';

/** Begins the name of a queue that serves one launch of one run, and that only the launching command polls. */
export const OWN_QUEUE_PREFIX = 'passk-own-';

export function isOwnQueue(queue: string): boolean {
  return queue.startsWith(OWN_QUEUE_PREFIX);
}

/** Trials wait on a queue apart from their workflows, so that a worker can stop taking them and still do the rest. */
export function trialQueueOf(queue: string): string {
  return `${queue}/trials`;
}
