import { CancellationScope, executeChild, proxyLocalActivities, rootCause, workflowInfo } from '@temporalio/workflow';
import type { Bookkeeping } from '../activities/bookkeeping.ts';
import type { RunOutcome } from '../core/runs/store-report.ts';
import type { SuiteOrder } from '../core/schemas/pushed.ts';
import { rethrowCause, runSuite } from './run.ts';

export interface ScheduledRun {
  schedule: string;
  input: SuiteOrder;
  /** Whether the store holds a webhook for the schedule. */
  webhook: boolean;
}

/** A receiver that is down gets about eight minutes. */
const { notify } = proxyLocalActivities<Bookkeeping>({
  startToCloseTimeout: '30 minutes',
  localRetryThreshold: '5 seconds',
  retry: { maximumAttempts: 10 },
});

/** What a schedule starts. Temporal's own id for it has colons, so the run is a child with an id of its own. */
export async function scheduledRun({ schedule, input, webhook }: ScheduledRun): Promise<RunOutcome> {
  const run_id = `${schedule}-${workflowInfo()
    .startTime.toISOString()
    .replace(/[-:]|\.\d+/g, '')}`;
  const ending = executeChild(runSuite, { workflowId: run_id, args: [input] });
  const error = await ending.then(
    () => null,
    (failure: Error) => rootCause(failure) ?? failure.message,
  );
  if (webhook) await CancellationScope.nonCancellable(() => notify({ schedule, run_id, error })).catch(rethrowCause);
  return ending.catch(rethrowCause);
}
