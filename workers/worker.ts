import { hostname } from 'node:os';
import {
  type ActivitySlotInfo,
  type CustomSlotSupplier,
  NativeConnection,
  type WorkerOptions as TemporalOptions,
  Worker,
} from '@temporalio/worker';
import { createBookkeeping } from '../activities/bookkeeping.ts';
import { createTrialActivities, type RunAttempt } from '../activities/trials.ts';
import type { TemporalConfig } from '../core/local/config.ts';
import { packagePath } from '../core/package-path.ts';
import { trialQueueOf } from '../core/schemas/queues.ts';
import { runTrial, type TrialServices } from '../core/trial/run-trial.ts';
import { withBatchedEnds } from './batched-ends.ts';
import type { Health } from './health.ts';
import type { Log } from './log.ts';
import { installRuntime } from './temporal-runtime.ts';

interface WorkerOptions {
  temporal: TemporalConfig;
  services: TrialServices;
  queue: string;
  /** The most trials in flight on this worker, or what decides when it takes one. */
  slots: number | CustomSlotSupplier<ActivitySlotInfo>;
  /** By default the worker runs every trial that it is given. */
  runAttempt?: RunAttempt;
  /** With it, a worker leaves the work to others while it cannot reach the store. */
  health?: Health;
  /** Its name in the Temporal UI. */
  identity?: string;
  /** Gets Temporal's errors. */
  log?: Log;
}

export interface RunningWorker {
  /** Resolves once the worker has stopped, and rejects if it breaks. */
  stopped: Promise<void>;
  /** Takes no more trials, and stops once those in flight have ended. */
  drain(): void;
  /** Ends the trials in flight and takes no more, at no cost to their retries. Workflows go on until `drain`. */
  leaveTrials(): void;
  /** Why no trial can reach it now. */
  trouble(): Promise<string | undefined>;
}

const ANSWER_MS = 3_000;

/** Polls `queue` for workflows and its companion for trials. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { temporal, services, queue, health, identity = `${process.pid}@${hostname()}` } = options;
  installRuntime((message) => options.log?.('error', `Temporal: ${message}`));
  const { address, apiKey, tls, namespace } = temporal;
  const connection = await NativeConnection.connect({ address, apiKey, tls });
  const runAlways: RunAttempt = async (attempt) =>
    runTrial(services, await services.store.runs.get(attempt.run), attempt.index, attempt);
  const leaving = new AbortController();

  const createWorkflows = (): Promise<Worker> =>
    Worker.create({
      connection,
      namespace,
      identity,
      taskQueue: queue,
      workflowBundle: { codePath: packagePath('dist/workflows.js') },
      activities: createBookkeeping(services.store),
      enableNonLocalActivities: false,
      maxCachedWorkflows: 500,
      stickyQueueScheduleToStartTimeout: '2 seconds',
    });
  const [workflows, trials] = await Promise.all([
    createWorkflows(),
    Worker.create({
      connection,
      namespace,
      identity,
      taskQueue: trialQueueOf(queue),
      activities: createTrialActivities(
        withBatchedEnds(options.runAttempt ?? runAlways, services.engine),
        leaving.signal,
      ),
      ...slotOptions(options.slots),
      maxHeartbeatThrottleInterval: '1 second',
      // `leaveTrials` alone ends a drain early.
      shutdownGraceTime: '7 days',
    }),
  ]);

  const draining = new AbortController();
  const drainCalled = new Promise((resolve) => draining.signal.addEventListener('abort', resolve));
  const stopTakingTrials = (): void => void (trials.getState() === 'RUNNING' && trials.shutdown());
  // Workflows stop last, since the trials that are draining have results to hand them.
  const drained = Promise.all([trials.run(), drainCalled]).then(() => 'drained');

  /** A workflow uses the store from the worker that caches it, and only a shutdown makes a worker give its workflows up. */
  async function runWorkflows(): Promise<void> {
    if (!health) return void (await workflows.runUntil(drained));
    for (let current = workflows; ; current = await createWorkflows()) {
      await current.runUntil(Promise.race([drained, health.untilStoreIs('down')]));
      if ((await Promise.race([drained, health.untilStoreIs('up')])) === 'drained') return;
    }
  }

  return {
    stopped: runWorkflows().then(() => connection.close()),
    drain() {
      stopTakingTrials();
      draining.abort();
    },
    leaveTrials() {
      stopTakingTrials();
      leaving.abort();
    },
    async trouble() {
      if (trials.getState() !== 'RUNNING') return 'It is draining';
      const ask = (): Promise<unknown> => connection.workflowService.getSystemInfo({});
      return connection.withDeadline(Date.now() + ANSWER_MS, ask).then(
        () => undefined,
        () => 'Temporal does not answer',
      );
    },
  };
}

function slotOptions(slots: WorkerOptions['slots']): Partial<TemporalOptions> {
  if (typeof slots === 'number') return { maxConcurrentActivityTaskExecutions: slots };
  const unused = { type: 'fixed-size', numSlots: 2 } as const;
  return {
    // Each waiting poll of a worker that declines a trial gets it once before another worker does.
    maxConcurrentActivityTaskPolls: 2,
    tuner: {
      activityTaskSlotSupplier: slots,
      workflowTaskSlotSupplier: unused,
      localActivityTaskSlotSupplier: unused,
      nexusTaskSlotSupplier: unused,
    },
  };
}
