import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { type Attempt, Declined } from '../activities/trials.ts';
import type { TemporalConfig } from '../core/local/config.ts';
import { imagesOfTrial } from '../core/runs/prepare-run.ts';
import { DEFAULT_MEMORY_MB } from '../core/sandbox/container-options.ts';
import type { Engine } from '../core/sandbox/types.ts';
import { Fault, messageOf } from '../core/schemas/errors.ts';
import { trialAt } from '../core/schemas/plan.ts';
import { taskOf } from '../core/schemas/task-of.ts';
import { join } from '../core/store/presence.ts';
import type { TrialScore, TrialServices } from '../core/trial/run-trial.ts';
import { Capacity } from './capacity.ts';
import { EngineWatch } from './engine-watch.ts';
import { LackWatch, ROLL_CALL } from './lack-watch.ts';
import type { Log } from './log.ts';
import { Monitor, type Outcome } from './monitor.ts';
import { StoreWatch } from './store-watch.ts';
import { type RunningWorker, startWorker } from './worker.ts';

export interface StandingOptions {
  temporal: TemporalConfig;
  services: TrialServices & { engine: Engine };
  queue: string;
  slots: number;
  /** For sandboxes. Left out, it is most of the engine's machine. */
  memoryMb?: number;
  listen?: { host: string; port: number };
  log: Log;
}

/** The rest is for the engine, the worker and the system. */
const SANDBOX_SHARE_OF_MEMORY = 0.85;

/** Runs a worker that takes only the trials that it can run, until it has stopped. `onStart` gets the means to stop it. */
export async function stand(options: StandingOptions, onStart: (worker: RunningWorker) => void): Promise<void> {
  const { temporal, services, queue, slots, log } = options;
  const name = `${hostname().replace(/[^\w.-]/g, '-')}-${randomBytes(3).toString('hex')}`;
  const memoryMb = options.memoryMb ?? Math.floor(services.engine.memoryMb * SANDBOX_SHARE_OF_MEMORY);
  const capacity = new Capacity({ slots, memoryMb, usualNeedMb: DEFAULT_MEMORY_MB });
  await using roll = await join(services.store.objects, { path: ['workers', queue], ...ROLL_CALL }, name);
  await using lacks = new LackWatch(services, { name, queue, roll, log });
  using engine = new EngineWatch(services.engine, (trouble) => {
    capacity.setOpen('engine', !trouble);
    if (trouble) log('error', `Taking no trials until Docker works again. ${trouble}`);
    else log('info', 'Docker answers. Taking trials again.');
  });

  using storeWatch = new StoreWatch(roll, (trouble) => {
    capacity.setOpen('store', !trouble);
    if (trouble) log('error', 'Taking no work until the store answers again.');
    else log('info', 'The store answers. Taking work again.');
  });

  let worker: RunningWorker | undefined;
  const monitor = new Monitor(capacity, async () => ({
    engine: engine.trouble,
    store: storeWatch.trouble,
    worker: worker ? await worker.trouble() : 'It is starting',
  }));
  using server = options.listen && (await monitor.listen(options.listen));

  function around(attempt: Attempt): Promise<TrialScore> {
    const ending = storeWatch.orDecline(() => guarded(attempt, { services, capacity, lacks, engine }));
    return observe(attempt, ending, monitor, log);
  }
  const polling = { temporal, services, queue, slots: capacity.supplier, identity: name, log };
  worker = await startWorker({ ...polling, around, storeWatch });
  onStart(worker);
  const room = `${slots} slots and ${memoryMb} MB for sandboxes`;
  log('info', `Polling the queue ${queue}, with ${room}.`, { worker: name, ...(server && { port: server.port }) });
  await worker.stopped;
  log('info', 'Stopped.');
}

interface Guards {
  services: TrialServices;
  capacity: Capacity;
  lacks: LackWatch;
  engine: EngineWatch;
}

/** Declines a trial that this worker is to blame for not running. */
async function guarded(attempt: Attempt, guards: Guards): Promise<TrialScore> {
  const { lacks, engine } = guards;
  try {
    await lacks.checkKeys(attempt);
    using _memory = attempt.run.kind === 'run' ? await prepareSandbox(attempt, guards) : undefined;
    return await attempt.proceed();
  } catch (error) {
    if (!(error instanceof Fault && error.source === 'sandbox')) throw error;
    await engine.investigate(attempt.run.runtime);
    throw engine.trouble ? new Declined(engine.trouble) : error;
  }
}

/** Gets the trial's images, and holds its memory. */
async function prepareSandbox(attempt: Attempt, { services, capacity, lacks, engine }: Guards): Promise<Disposable> {
  const { run, index, signal } = attempt;
  // A poll that was under way when the engine broke still brings a trial.
  if (engine.trouble) throw new Declined(engine.trouble);
  const suite = await services.store.suites.get(run.suite.hash);
  const planned = trialAt(run, index);
  for (const image of imagesOfTrial(suite, run, planned)) await lacks.checkImage(attempt, image);
  return capacity.hold(taskOf(suite, planned.task.task_id).sandbox.memory_mb ?? DEFAULT_MEMORY_MB, signal);
}

async function observe(attempt: Attempt, ending: Promise<TrialScore>, monitor: Monitor, log: Log): Promise<TrialScore> {
  const startedAt = performance.now();
  const { task, version, trial } = trialAt(attempt.run, attempt.index);
  function note(outcome: Outcome, error?: unknown): void {
    const seconds = Math.round(performance.now() - startedAt) / 1_000;
    monitor.count(outcome, seconds);
    // The reason for declining is logged once, where it is found.
    if (outcome === 'declined') return;
    const fields = {
      run_id: attempt.run.run_id,
      task_id: task.task_id,
      version: version.name,
      trial,
      outcome,
      seconds,
    };
    if (outcome === 'fault') log('warn', `A trial met a fault. ${messageOf(error)}`, fields);
    else log('info', 'A trial ended.', fields);
  }
  try {
    const score = await ending;
    note(score.status);
    return score;
  } catch (error) {
    if (attempt.signal.aborted) note('interrupted');
    else note(error instanceof Declined ? 'declined' : 'fault', error);
    throw error;
  }
}
