import { proxyLocalActivities } from '@temporalio/workflow';
import type { Bookkeeping } from '../activities/bookkeeping.ts';

/** Local activities have slots of their own, so these never wait behind trials. */
export const bookkeeping = proxyLocalActivities<Bookkeeping>({
  startToCloseTimeout: '30 minutes',
  // Each further try waits on a timer, and so can go to another worker.
  localRetryThreshold: '1 second',
  retry: { initialInterval: '2 seconds', maximumAttempts: 5 },
});
