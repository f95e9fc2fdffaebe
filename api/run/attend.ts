import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure } from '@temporalio/client';
import type { WorkOrder } from '../../activities/bookkeeping.ts';
import { EXIT } from '../../cli/exit-status.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Host } from './host.ts';
import type { Launches } from './launches.ts';
import { showProgress } from './progress.ts';
import { keepAppending } from './results-file.ts';
import { resumeCommand } from './words.ts';

export interface Attendance {
  queue: string;
  execution?: string;
  /** A command that set the run going cancels it when it is interrupted. One that only watches it just leaves. */
  role: 'launched' | 'resumed' | 'watching';
  /** What to start again if Temporal loses the workflow. */
  order?: Omit<WorkOrder, 'run_id'>;
}

/** `deserted`: the run has not ended, and the command that was its worker is gone. */
export type Parting = 'ended' | 'deserted';

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** After an interrupt the process ends by then, whatever service has stopped answering. */
const WIND_DOWN_MS = 20_000;
const RESTART_MS = 10_000;
const TERMINATED = { state: 'stopped', reason: 'Its workflow was terminated.' } as const;

/** Stays with a run until it has ended or is deserted, as its worker where the queue is this command's own. */
export async function attend(host: Host, run: Run, launches: Launches, attendance: Attendance): Promise<Parting> {
  const { queue, role } = attendance;
  const starting = role === 'launched' && isOwnQueue(queue) ? host.ownWorker(run) : undefined;
  const progress = showProgress(launches, queue);
  await using _appending = keepAppending(host.store, run, progress.ended);

  using _interrupts = onInterrupt(async () => {
    progress.stop();
    if (role === 'watching') leave(`Run ${run.run_id} goes on. To end it: passk cancel ${run.run_id}`);
    console.error(`Ending the trials in flight. To carry on later: ${resumeCommand(run, queue)}`);
    starting?.then((worker) => worker.leaveTrials()).catch(() => {});
    await host.store.runs.updateControl(run.run_id, { state: 'cancelled', reason: null });
    await launches.cancel();
  });

  try {
    const worker = await starting;
    // A command with a worker of its own can be deserted too, by one that took the run from it.
    const losses = [launches.awaitDesertion(host.ownQueue), ...(worker ? [worker.stopped] : [])];
    const workerGone = Promise.race(losses).then((): Parting => 'deserted');
    const parting = await Promise.race([follow(host, run, launches, attendance), workerGone]);
    if (parting === 'ended') worker?.drain();
    return parting;
  } finally {
    progress.stop();
  }
}

async function follow({ store }: Host, run: Run, launches: Launches, attendance: Attendance): Promise<Parting> {
  const { queue, role, order = { take: 'unfinished' } } = attendance;
  const canRestart = role === 'launched' || !isOwnQueue(queue);
  let { execution } = attendance;
  for (;;) {
    const ending = await launches.awaitEnd(execution);
    if (ending.how === 'closed') {
      const broke = ending.failure instanceof ApplicationFailure && ending.failure.type !== 'RunIncomplete';
      if (broke) await store.runs.updateControl(run.run_id, { state: 'stopped', reason: ending.failure?.message });
      return 'ended';
    }
    // The command that is the run's worker starts a lost workflow again.
    if (ending.how === 'lost' && !canRestart) await sleep(RESTART_MS);
    // Another command may have taken the run over.
    execution = (await launches.find())?.execution;
    if (execution) continue;
    const { state } = await store.runs.updateControl(run.run_id, (stored) =>
      ending.how === 'terminated' && stored.state === 'running' ? TERMINATED : {},
    );
    if (state !== 'running') return 'ended';
    if (!canRestart) return 'deserted';
    const pid = isOwnQueue(queue) ? process.pid : undefined;
    execution = await launches.start(order, { queue, pid, replace: false });
  }
}

function onInterrupt(windDown: () => Promise<void>): Disposable {
  let interrupted = false;
  function handle(): void {
    if (interrupted) leave('Left at once. Sandboxes end by themselves.');
    interrupted = true;
    setTimeout(() => leave('Left without an answer from Temporal or the store.'), WIND_DOWN_MS).unref();
    windDown().catch(() => leave('Left without an answer from Temporal or the store.'));
  }
  for (const signal of INTERRUPTS) process.on(signal, handle);
  return {
    [Symbol.dispose]() {
      for (const signal of INTERRUPTS) process.off(signal, handle);
    },
  };
}

function leave(message: string): never {
  console.error(message);
  process.exit(EXIT.incomplete);
}
