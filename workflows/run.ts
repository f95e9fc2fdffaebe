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
import type { WorkOrder } from '../activities/bookkeeping.ts';
import type { RunOutcome } from '../core/runs/store-report.ts';
import type { SuiteOrder } from '../core/schemas/pushed.ts';
import { count } from '../core/util/text.ts';
import { bookkeeping } from './bookkeeping.ts';
import { describeOutcome } from './details.ts';
import { childId, runShards } from './dispatch.ts';
import { type Books, Ledger, openBooks } from './ledger.ts';
import { reportRun } from './report.ts';

/** Starts a run of a pushed suite, or runs what is unfinished of a stored run. The workflow id is the run id. */
export async function runSuite(input: SuiteOrder | { run_id: string }): Promise<RunOutcome> {
  if (typeof input === 'object' && input !== null && 'run_id' in input) return launch({ ...input, take: 'unfinished' });
  const { workflowId: run_id, startTime } = workflowInfo();
  const run = { run_id, created_at: startTime.toISOString() };
  await CancellationScope.nonCancellable(() => bookkeeping.createRun(input, run)).catch(readably);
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
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) return readably(error);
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
  const opened = await CancellationScope.nonCancellable(() => bookkeeping.openRun(order, taskQueue)).catch(readably);
  return continueRun(openBooks(opened));
}

/** What a run's workflow becomes each time that its history has grown long. */
export async function continueRun(books: Books): Promise<RunOutcome> {
  const ledger = new Ledger(books);
  const root = CancellationScope.current();
  return CancellationScope.nonCancellable(async () => {
    const ending = await runShards(ledger, root).catch(readably);
    if (ending === 'history_full')
      return makeContinueAsNewFunc<typeof continueRun>({ workflowType: 'continueRun' })(books);

    const { errored } = ledger.tally;
    const complete = errored === 0 && ledger.pending === 0;
    if (complete || books.state === 'running' || books.state === 'paused') {
      Object.assign(books, { state: 'finished', reason: null });
    }
    await bookkeeping.recordState(books.run, { state: books.state, reason: books.reason }).catch(readably);
    const report = { workflowId: childId('report'), staticSummary: 'Report and verdict' };
    const outcome = await executeChild(reportRun, { ...report, args: [books.run] }).catch(readably);
    setCurrentDetails(describeOutcome(books.title, outcome));

    if (books.state === 'cancelled') throw new CancelledFailure('The run was cancelled');
    if (books.state === 'finished' && errored === 0) return outcome;
    throw ApplicationFailure.nonRetryable(
      books.reason ?? `${count(errored, 'trial')} errored`,
      'RunIncomplete',
      outcome,
    );
  });
}

/** Puts the cause's own words first, where the Temporal UI and the CLI show them. */
export function readably(error: Error): never {
  if (isCancellation(error) || !(error instanceof TemporalFailure)) throw error;
  throw ApplicationFailure.nonRetryable(rootCause(error), 'RunBroken');
}
