import { setTimeout as sleep } from 'node:timers/promises';
import { applyEvents } from '../../core/runs/state.ts';
import { TERMINATED } from '../../core/runs/transition.ts';
import type { Run } from '../../core/schemas/run.ts';
import { keys } from '../../core/store/keys.ts';
import { notice } from '../../core/util/context.ts';
import { untilAborted, within } from '../../core/util/deadline.ts';
import { waitForOutage } from './health-check.ts';
import type { LocalWorker } from './local-worker.ts';
import type { CommandOptions } from './options.ts';
import { keepAppending } from './results-file.ts';
import { resumeCommand } from './resume-command.ts';
import { hasDied, type RunWorkflow } from './workflow.ts';

/** A workflow execution that this process has started or joined. */
export interface Followed {
  queue: string;
  executionId?: string;
  /** A process that started the run or ended its pause cancels it on an abort. One that only watches just leaves. */
  isWatching: boolean;
}

/** `lost`: Temporal no longer knows the workflow. `abandoned`: the process that was its worker is gone. */
type FollowEnd = 'ended' | 'lost' | 'abandoned';

export interface RunSession {
  worker: LocalWorker;
  workflow: RunWorkflow;
  run: Run;
  options: CommandOptions;
}

const CANCEL_MS = 20_000;
/** A process on another machine can be known to be gone only by its silence. */
const SILENT_WORKER_MS = 60_000;

/** Waits for the workflow to end. Meanwhile it reports progress, and runs the trials if the queue is this process's. */
export async function followRun(session: RunSession, { queue, executionId, isWatching }: Followed): Promise<FollowEnd> {
  const { worker, workflow, run, options } = session;
  const polling = queue === worker.queue ? worker.poll(run) : undefined;
  const stopping = new AbortController();
  const { signal } = stopping;
  using _stop = { [Symbol.dispose]: () => stopping.abort() };
  let unscored: number | undefined;
  keepAppending(worker.store, run, () => unscored, signal);
  options.onStarted?.();

  const outage = Promise.race([
    waitForOutage('The store', () => worker.store.objects.get(keys.marker), { signal }),
    waitForOutage('The Docker engine', () => worker.checkEngine(), { signal }),
  ]);
  const ending = Promise.race<FollowEnd>([
    waitForEnd(session, executionId),
    pollProgress(session, queue, signal, (count) => {
      unscored = count;
    }),
    outage.then((cause) => {
      throw new Error(`${cause} \`passk doctor\` checks it. To continue once it is back: ${resumeCommand(run, queue)}`);
    }),
    // A worker stops by itself only when it breaks, and then this rejects.
    ...(polling ? [polling.then(({ stopped }) => stopped).then(() => 'ended' as const)] : []),
  ]);
  try {
    return await untilAborted(options.signal, ending);
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }

  if (isWatching) {
    notice(`Run ${run.run_id} goes on. To end it: passk cancel ${run.run_id}`);
    throw options.signal.reason;
  }
  notice(`Ending the trials in flight. To continue later: ${resumeCommand(run, queue)}`);
  polling?.then((running) => running.leaveTrials()).catch(() => {});
  const cancelling = applyEvents(worker.store, run.run_id, { type: 'cancel' }).then(() => workflow.cancel());
  const cancelled = cancelling.then(() => ending);
  if (await within(CANCEL_MS, cancelled)) return 'ended';
  throw new Error('Left without an answer from Temporal or the store.');
}

async function waitForEnd({ worker, workflow, run }: RunSession, executionId: string | undefined): Promise<FollowEnd> {
  for (let current = executionId; ; ) {
    const { how, failure } = await workflow.waitForEnd(current);
    if (failure) await applyEvents(worker.store, run.run_id, { type: 'stop', cause: 'broken', reason: failure });
    if (how === 'closed') return 'ended';
    // Another command may have replaced the execution with one of its own.
    current = (await workflow.describe())?.executionId;
    if (current) continue;
    if (how === 'lost') return 'lost';
    await applyEvents(worker.store, run.run_id, TERMINATED);
    return 'ended';
  }
}

/** Resolves once another command that is the run's worker is gone. Standing workers are waited for without end. */
async function pollProgress(
  { worker, workflow, options }: RunSession,
  queue: string,
  signal: AbortSignal,
  onUnscored: (count: number) => void,
): Promise<FollowEnd> {
  const { progressMs = 5_000, onProgress } = options;
  let [heardAt, wasSilent] = [Date.now(), false];
  for (;;) {
    await sleep(progressMs, undefined, { signal });
    const open = await workflow.describe().catch(() => undefined);
    const other = open?.queue === worker.queue ? undefined : open?.worker;
    // A worker that seems dead is still asked: containers can share a host name and not see each other's processes.
    const progress = await workflow.progress();
    signal.throwIfAborted();
    if (progress || !other) heardAt = Date.now();
    else if (hasDied(other) || Date.now() - heardAt > SILENT_WORKER_MS) return 'abandoned';

    if (progress) {
      onUnscored(progress.pending + progress.errored);
      onProgress?.(progress);
    } else if (!wasSilent) {
      const needsWorker = open && !open.worker;
      notice(
        needsWorker
          ? `No worker answers. Start one with: passk worker --queue ${queue}`
          : `Waiting for ${open ? "the run's workflow" : 'Temporal'} to answer.`,
      );
    }
    wasSilent = !progress;
  }
}
