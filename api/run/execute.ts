import { setTimeout as sleep } from 'node:timers/promises';
import { ensureTemporal } from '../../core/local/temporal.ts';
import { shareImagesOf } from '../../core/runs/push-suite.ts';
import { applyEvents } from '../../core/runs/state.ts';
import { isLive } from '../../core/runs/transition.ts';
import type { WorkOrder } from '../../core/runs/work-order.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import type { Control, Run } from '../../core/schemas/run.ts';
import { notice } from '../../core/util/context.ts';
import { untilAborted } from '../../core/util/deadline.ts';
import { spawnFollower } from './background.ts';
import { type Followed, followRun, type RunSession } from './follow.ts';
import type { LocalWorker } from './local-worker.ts';
import { type CommandOptions, settingsOf } from './options.ts';
import { appendResults } from './results-file.ts';
import { type OpenExecution, RunWorkflow } from './workflow.ts';

export interface Work extends Pick<WorkOrder, 'take' | 'shards'> {
  /** The state in which the caller found the run. A pause or cancel that has come since then stands. */
  found: Control['state'];
  /** Throws where this process could not run the trials. It is called only if this process is to be their worker. */
  checkWorker?(): Promise<void>;
  /** The execution that was started for this process, where it is the background process of a detached run. */
  followed?: Followed;
}

/** How long a watcher leaves it to the run's own command to restart a workflow that Temporal has lost. */
const RESTART_MS = 10_000;

/**
 * Joins the run's workflow, or starts one where no worker serves it, and unless detached waits until the run has ended.
 * If the workflow is lost or its worker dies, this does the same again.
 */
export async function executeRun(worker: LocalWorker, run: Run, work: Work, options: CommandOptions): Promise<void> {
  await using workflow = new RunWorkflow(await ensureTemporal(), run);
  const session = { worker, workflow, run, options };
  const followed = work.followed ?? (await joinOrStart(session, work));
  if (!followed || options.detach) return;
  const end = await followRun(session, followed);
  if (end === 'ended') return appendResults(worker.store, run);

  if (end === 'lost' && followed.isWatching) await sleep(RESTART_MS);
  const { state } = await worker.store.runs.getControl(run.run_id);
  if (state !== 'running') return appendResults(worker.store, run);
  if (end === 'abandoned') notice(`The command that ran ${run.run_id} is gone, so this one takes over.`);
  const queue = isOwnQueue(followed.queue) ? options.queue : followed.queue;
  await executeRun(worker, run, { ...work, found: state, followed: undefined }, { ...options, queue });
}

/** Gives undefined where the run was cancelled before it could start. */
async function joinOrStart(session: RunSession, work: Work): Promise<Followed | undefined> {
  const { worker, workflow, run, options } = session;
  const open = await workflow.describe();
  const isServed = open !== undefined && (await workflow.isServed(open));
  const joined = isServed && (await join(session, open, work));
  if (joined) return joined;

  const preparing = options.queue ? shareImagesOf(worker.store, run, () => worker.engine()) : work.checkWorker?.();
  // An abort ends the wait, and is then recorded as a cancel.
  await untilAborted(options.signal, Promise.resolve(preparing)).catch((error: unknown) => {
    if (!options.signal?.aborted) throw error;
  });
  const queue = options.queue ?? worker.queue;
  const start = { type: 'start', queue, found: work.found, settings: settingsOf(options) } as const;
  const cancel = options.signal?.aborted ? [{ type: 'cancel' } as const] : [];
  if ((await applyEvents(worker.store, run.run_id, start, ...cancel)).state === 'cancelled') return undefined;
  using follower = options.detach ? spawnFollower(run) : undefined;
  const pid = options.queue ? undefined : (follower ?? process).pid;
  const executionId = await workflow.start(work, { queue, pid, replace: open !== undefined && !isServed });
  if (executionId) return { queue, executionId, isWatching: false };
  // Another command was a moment quicker.
  return { queue: (await workflow.describe())?.queue ?? queue, isWatching: true };
}

/** Gives undefined where the workflow was already ending. It has then ended, and a new one can start. */
async function join(session: RunSession, open: OpenExecution, work: Work): Promise<Followed | undefined> {
  const { worker, workflow, run, options } = session;
  const { run_id } = run;
  if (open.isForeign) {
    throw new UsageError(
      `A run of another store is going on under the id ${run_id}. Choose another --run-id, or wait.`,
    );
  }
  const { state } = await worker.store.runs.getControl(run_id);
  if (!isLive({ state })) return void (await workflow.waitForEnd(open.executionId));
  if (work.take === 'errored') {
    throw new UsageError(
      `Run ${run_id} is still ${state}. Retry once it has ended, or end it with \`passk cancel ${run_id}\`.`,
    );
  }
  await applyEvents(worker.store, run_id, { type: 'resume', settings: settingsOf(options) });
  // The signal goes out whatever the store says, since the workflow may have been paused and have yet to record it.
  await workflow.signal('resume');
  return { queue: open.queue, executionId: open.executionId, isWatching: state !== 'paused' };
}
