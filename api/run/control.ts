import { ensureTemporal } from '../../core/local/temporal.ts';
import { applyEvents } from '../../core/runs/state.ts';
import { isLive } from '../../core/runs/transition.ts';
import type { Control } from '../../core/schemas/run.ts';
import { within } from '../../core/util/deadline.ts';
import { openRun } from '../open-store.ts';
import { appendResults } from './results-file.ts';
import { RunWorkflow } from './workflow.ts';

interface ControlOutcome {
  run_id: string;
  state: Control['state'];
  /** The run had already ended, so nothing changed. */
  hadEnded: boolean;
}

const CANCEL_WAIT_MS = 30_000;

// Both write to the store first and then look for the workflow. One that starts too late to be found reads the store.

/** Starts no more trials. Those in flight finish. */
export async function pauseRun(reference: string): Promise<ControlOutcome> {
  const { store, run } = await openRun(reference);
  await using workflow = new RunWorkflow(await ensureTemporal(), run);
  // Where Temporal does not answer, this throws before the store records a pause that the workflow never heard of.
  await workflow.describe();
  const { state } = await applyEvents(store, run.run_id, { type: 'pause' });
  if (state === 'paused' && (await workflow.describeOurs())) await workflow.signal('pause');
  await appendResults(store, run);
  return { run_id: run.run_id, state, hadEnded: state !== 'paused' };
}

/** Starts no more trials, and ends those in flight, which stay pending. */
export async function cancelRun(reference: string): Promise<ControlOutcome> {
  const { store, run } = await openRun(reference);
  const { run_id } = run;
  await using workflow = new RunWorkflow(await ensureTemporal(), run);
  const hadEnded = !(await workflow.describeOurs()) && !isLive(await store.runs.getControl(run_id));
  if (!hadEnded) await applyEvents(store, run_id, { type: 'cancel' });
  const open = hadEnded ? undefined : await workflow.describeOurs();
  if (open) {
    await workflow.cancel();
    // A workflow can end only with the help of a worker, and of every worker that has one of its trials.
    const ended =
      (await workflow.isServed(open)) && (await within(CANCEL_WAIT_MS, workflow.waitForEnd(open.executionId)));
    if (!ended) await workflow.terminate('Cancelled while a worker did not answer');
  }
  await appendResults(store, run);
  return { run_id, state: (await store.runs.getControl(run_id)).state, hadEnded };
}
