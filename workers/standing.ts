import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { type Attempt, Declined } from '../activities/trials.ts';
import { Fault, messageOf } from '../domain/errors.ts';
import { trialAt } from '../domain/plan.ts';
import { taskOf } from '../domain/task-of.ts';
import { DEFAULT_MEMORY_MB } from '../sandbox/container-options.ts';
import type { Engine } from '../sandbox/types.ts';
import { join, type Membership } from '../store/presence.ts';
import type { TrialScore, TrialServices } from '../trial/run-trial.ts';
import { Capacity } from './capacity.ts';
import type { TemporalConfig } from './config.ts';
import { EngineWatch } from './engine-watch.ts';
import { KeyWatch, ROLL_CALL } from './key-watch.ts';
import type { Log } from './log.ts';
import { Monitor, type Outcome } from './monitor.ts';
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
const STORE_CHECK_MS = 1_000;

/** Runs a worker that takes only the trials that it can run, until it has stopped. `onStart` gets the means to stop it. */
export async function stand(options: StandingOptions, onStart: (worker: RunningWorker) => void): Promise<void> {
  const { temporal, services, queue, slots, log } = options;
  const name = `${hostname().replace(/[^\w.-]/g, '-')}-${randomBytes(3).toString('hex')}`;
  const memoryMb = options.memoryMb ?? Math.floor(services.engine.memoryMb * SANDBOX_SHARE_OF_MEMORY);
  const capacity = new Capacity({ slots, memoryMb, usualNeedMb: DEFAULT_MEMORY_MB });
  await using roll = await join(services.store.objects, { path: ['workers', queue], ...ROLL_CALL }, name);
  await using keys = new KeyWatch(services, { name, queue, roll, log });
  using engine = new EngineWatch(services.engine, (trouble) => {
    capacity.setOpen('engine', !trouble);
    if (trouble) log('error', `Taking no trials until Docker works again. ${trouble}`);
    else log('info', 'Docker answers. Taking trials again.');
  });

  using _storeWatch = watchStore(roll, (trouble) => {
    capacity.setOpen('store', !trouble);
    if (trouble) log('error', 'Taking no trials until the store answers again.');
    else log('info', 'The store answers. Taking trials again.');
  });

  let worker: RunningWorker | undefined;
  const monitor = new Monitor(capacity, async () => ({
    engine: engine.trouble,
    store: storeTrouble(roll),
    worker: worker ? await worker.trouble() : 'It is starting',
  }));
  using server = options.listen && (await monitor.listen(options.listen));

  const guards = { services, capacity, keys, engine, roll };
  const around = (attempt: Attempt): Promise<TrialScore> => observe(attempt, guarded(attempt, guards), monitor, log);
  worker = await startWorker({ temporal, services, queue, slots: capacity.supplier, around, identity: name, log });
  onStart(worker);
  const room = `${slots} slots and ${memoryMb} MB for sandboxes`;
  log('info', `Polling the queue ${queue}, with ${room}.`, { worker: name, ...(server && { port: server.port }) });
  await worker.stopped;
  log('info', 'Stopped.');
}

interface Guards {
  services: TrialServices;
  capacity: Capacity;
  keys: KeyWatch;
  engine: EngineWatch;
  roll: Membership;
}

/** Declines a trial that this worker is to blame for not running. */
async function guarded(attempt: Attempt, guards: Guards): Promise<TrialScore> {
  const { keys, engine, roll } = guards;
  try {
    await keys.check(attempt);
    using _memory = attempt.run.kind === 'run' ? await makeRoom(attempt, guards) : undefined;
    return await attempt.proceed();
  } catch (error) {
    const source = error instanceof Fault ? error.source : undefined;
    if (source === 'sandbox') await engine.investigate(attempt.run.runtime);
    const trouble = (source === 'sandbox' && engine.trouble) || (source === 'store' && storeTrouble(roll));
    throw trouble ? new Declined(trouble) : error;
  }
}

async function makeRoom({ run, index, signal }: Attempt, { services, capacity, engine }: Guards): Promise<Disposable> {
  // A poll that was under way when the engine broke still brings a trial.
  if (engine.trouble) throw new Declined(engine.trouble);
  const task = taskOf(await services.store.suites.get(run.suite.hash), trialAt(run, index).task.task_id);
  return capacity.hold(task.sandbox.memory_mb ?? DEFAULT_MEMORY_MB, signal);
}

function storeTrouble(roll: Membership): string | undefined {
  return Date.now() - roll.renewedAt > 4 * ROLL_CALL.beatMs ? 'The store does not answer' : undefined;
}

/** Each trial that a worker without its store took would sit there for 90 s, while other workers could run it. */
function watchStore(roll: Membership, onChange: (trouble: string | undefined) => void): Disposable {
  let known: string | undefined;
  const timer = setInterval(() => {
    if (storeTrouble(roll) === known) return;
    known = storeTrouble(roll);
    onChange(known);
  }, STORE_CHECK_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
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
