import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  executeChild,
  isCancellation,
  makeContinueAsNewFunc,
  rootCause,
  setCurrentDetails,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { RunOutcome } from '../core/runs/store-report.ts';
import type { WorkOrder } from '../core/runs/work-order.ts';
import type { SuiteOrder } from '../core/schemas/pushed.ts';
import { count } from '../core/util/text.ts';
import { bookkeeping } from './bookkeeping.ts';
import { describeOutcome } from './details.ts';
import { childId, Dispatcher } from './dispatch.ts';
import { reportRun } from './report.ts';
import { initialState, type RunState, Scheduler } from './scheduler.ts';

/** Starts a run of a pushed suite, or runs what is unfinished of a stored run. The workflow id is the run id. */
export async function runSuite(input: SuiteOrder | { run_id: string }): Promise<RunOutcome> {
  if (typeof input === 'object' && input !== null && 'run_id' in input) return launch({ ...input, take: 'unfinished' });
  const { workflowId: run_id, startTime } = workflowInfo();
  const run = { run_id, created_at: startTime.toISOString() };
  await CancellationScope.nonCancellable(() => bookkeeping.createRun(input, run)).catch(rethrowCause);
  return launch({ run_id, take: 'unfinished' });
}

/** Runs a run's errored trials again. */
export async function retryRun(input: { run_id: string; shards?: number[] }): Promise<RunOutcome> {
  const runId = input?.run_id;
  if (typeof runId !== 'string' || runId === '') {
    throw ApplicationFailure.nonRetryable(
      'Give {"run_id": "…"} as the input, and "shards": [0, 3] to retry only those.',
    );
  }
  if (runId === workflowInfo().workflowId) return launch({ ...input, take: 'errored' });
  // The work moves under the run's id, where `pause` and `cancel` find it, and no second launch can run beside it.
  return executeChild(retryRun, { workflowId: runId, args: [input], staticSummary: 'Errored trials again' }).catch(
    (error: Error) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) return rethrowCause(error);
      throw ApplicationFailure.nonRetryable(`Run ${runId} is still going on. Retry once it has ended.`);
    },
  );
}

async function launch(order: WorkOrder): Promise<RunOutcome> {
  const { workflowId, taskQueue } = workflowInfo();
  if (order.run_id !== workflowId) {
    throw ApplicationFailure.nonRetryable(
      'Give {"run_id": "…"} as the argument, and that run\'s id as the workflow id.',
    );
  }
  const opened = await CancellationScope.nonCancellable(() => bookkeeping.openRun(order, taskQueue)).catch(
    rethrowCause,
  );
  return continueRun(initialState(opened));
}

/** What a run's workflow becomes each time that its history has grown long. */
export async function continueRun(run: RunState): Promise<RunOutcome> {
  const scheduler = new Scheduler(run);
  const dispatcher = new Dispatcher(scheduler, CancellationScope.current());
  return CancellationScope.nonCancellable(async () => {
    for (;;) {
      if ((await dispatcher.runShards().catch(rethrowCause)) === 'history_full') {
        const continueAsNew = makeContinueAsNewFunc<typeof continueRun>({ workflowType: 'continueRun' });
        return continueAsNew({ ...run, open: [...scheduler.open] });
      }
      if (!run.round || scheduler.pending > 0) break;
      Object.assign(run, await bookkeeping.openNextRound(run.run, run.round).catch(rethrowCause));
    }

    const { pending, tally } = scheduler;
    if (run.left_pending > 0) {
      const reason = `A retry runs only errored trials, which leaves ${count(run.left_pending, 'pending trial')}.`;
      scheduler.apply({ type: 'stop', cause: 'pending', reason });
    }
    scheduler.apply({ type: 'finish', complete: tally.errored + pending === 0 });
    await bookkeeping.recordState(run.run, scheduler.unrecorded).catch(rethrowCause);
    const report = { workflowId: childId('report'), staticSummary: 'Report and verdict' };
    const outcome = await executeChild(reportRun, { ...report, args: [run.run] }).catch(rethrowCause);
    setCurrentDetails(describeOutcome(run.title, outcome));

    if (run.state === 'finished' && tally.errored === 0) return outcome;
    if (run.state === 'cancelled') throw new CancelledFailure('The run was cancelled');
    const reason = run.reason ?? `${count(tally.errored, 'trial')} errored`;
    throw ApplicationFailure.nonRetryable(reason, 'RunIncomplete', outcome);
  });
}

/** Puts the root cause's message first, where the Temporal UI and the CLI show it. */
export function rethrowCause(error: Error): never {
  if (isCancellation(error) || !(error instanceof TemporalFailure)) throw error;
  throw ApplicationFailure.nonRetryable(rootCause(error), 'RunBroken');
}
