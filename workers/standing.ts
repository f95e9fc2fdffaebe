import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { type Attempt, type AttemptEnd, Declined } from '../activities/trials.ts';
import type { TemporalConfig } from '../core/local/config.ts';
import { DEFAULT_MEMORY_MB } from '../core/sandbox/plan.ts';
import type { Engine } from '../core/sandbox/types.ts';
import { messageOf } from '../core/schemas/errors.ts';
import { trialAt } from '../core/schemas/plan.ts';
import { join } from '../core/store/presence.ts';
import type { TrialServices } from '../core/trial/run-trial.ts';
import { Admission } from './admission.ts';
import { Capacity } from './capacity.ts';
import { Health } from './health.ts';
import type { Log } from './log.ts';
import { Monitor, type Outcome } from './monitor.ts';
import { type RunningWorker, startWorker } from './worker.ts';

interface StandingOptions {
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
/** A killed worker stays on its queue's list for two minutes, which is time to restart it. */
const PRESENCE = { heartbeatMs: 5_000, expiryMs: 120_000 };

/** Runs a worker that takes only the trials that it can run, until it has stopped. `onStart` gets the means to stop it. */
export async function stand(options: StandingOptions, onStart: (worker: RunningWorker) => void): Promise<void> {
  const { temporal, services, queue, slots, log } = options;
  const name = `${hostname().replace(/[^\w.-]/g, '-')}-${randomBytes(3).toString('hex')}`;
  const memoryMb = options.memoryMb ?? Math.floor(services.engine.memoryMb * SANDBOX_SHARE_OF_MEMORY);
  const capacity = new Capacity({ slots, memoryMb, usualNeedMb: DEFAULT_MEMORY_MB });
  await using fleet = await join(services.store.objects, { path: ['workers', queue], ...PRESENCE }, name);
  using health = new Health(services.engine, fleet, log);
  health.on('change', () => capacity.setOpen(!health.trouble));
  const admission = new Admission({ name, queue, services, fleet, capacity, health, log });

  let worker: RunningWorker | undefined;
  const monitor = new Monitor(capacity, async () => ({
    ...health.troubles,
    worker: worker ? await worker.trouble() : 'It is starting',
  }));
  using server = options.listen && (await monitor.listen(options.listen));

  async function runAttempt(attempt: Attempt): Promise<AttemptEnd> {
    const startedAt = performance.now();
    async function record(outcome: Outcome, error?: unknown): Promise<void> {
      const seconds = Math.round(performance.now() - startedAt) / 1_000;
      monitor.count(outcome, seconds);
      // The reason for declining is logged once, where it is found.
      if (outcome === 'declined') return;
      const { task, version, trial } = trialAt(await services.store.runs.get(attempt.run), attempt.index);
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
    const ending = admission.run(attempt);
    ending
      .then(
        ({ status }) => record(status === 'deferred' ? 'declined' : status),
        (error) =>
          record(attempt.signal.aborted ? 'interrupted' : error instanceof Declined ? 'declined' : 'fault', error),
      )
      .catch((error) => log('warn', messageOf(error)));
    return ending;
  }
  const polling = { temporal, services, queue, slots: capacity.supplier, identity: name, log };
  worker = await startWorker({ ...polling, runAttempt, health });
  onStart(worker);
  const room = `${slots} slots and ${memoryMb} MB for sandboxes`;
  log('info', `Polling the queue ${queue}, with ${room}.`, { worker: name, ...(server && { port: server.port }) });
  await worker.stopped;
  log('info', 'Stopped.');
}
