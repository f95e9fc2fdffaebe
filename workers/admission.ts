import { once } from 'node:events';
import { LRUCache } from 'lru-cache';
import { type Attempt, type AttemptEnd, Declined } from '../activities/trials.ts';
import { imagesOfTrial, providerModelsOf } from '../core/runs/prepare-run.ts';
import { isHalted } from '../core/runs/transition.ts';
import { memoryOfTrial } from '../core/sandbox/plan.ts';
import type { Engine } from '../core/sandbox/types.ts';
import { Fault, messageOf } from '../core/schemas/errors.ts';
import { trialAt } from '../core/schemas/plan.ts';
import type { Run } from '../core/schemas/run.ts';
import type { Suite } from '../core/schemas/suite.ts';
import { taskOf } from '../core/schemas/task-of.ts';
import type { Membership } from '../core/store/presence.ts';
import { runTrial, type TrialServices } from '../core/trial/run-trial.ts';
import type { Capacity } from './capacity.ts';
import type { Health } from './health.ts';
import type { Log } from './log.ts';

/** A declined trial comes back after about a second. This many rounds let a worker that is starting up appear. */
const DECLINES_BEFORE_GIVING_UP = 10;
/** That is too often to ask a registry, or to log. */
const RECHECK_MS = 10_000;

interface StandingWorker {
  name: string;
  queue: string;
  services: TrialServices & { engine: Engine };
  /** The workers of its queue. */
  fleet: Membership;
  capacity: Capacity;
  health: Health;
  log: Log;
}

/** Runs a trial on a standing worker, or declines it where another worker may do better. */
export class Admission {
  readonly #worker: StandingWorker;
  /** Why this worker cannot serve a run's models or get an image, by its id. */
  readonly #missing = new LRUCache<string, { why?: string }>({ max: 1_000, ttl: RECHECK_MS, noDeleteOnStaleGet: true });

  constructor(worker: StandingWorker) {
    this.#worker = worker;
  }

  async run(attempt: Attempt): Promise<AttemptEnd> {
    const { services, health } = this.#worker;
    const { store } = services;
    // A poll that was under way when a service broke still brings a trial.
    if (health.trouble) throw new Declined(health.trouble);
    let run: Run | undefined;
    try {
      run = await store.runs.get(attempt.run);
      const suite = await store.suites.get(run.suite.hash);
      await this.#checkKeys(attempt, run, suite);
      using _memory = run.kind === 'run' ? await this.#prepareSandbox(attempt, run, suite) : undefined;
      // The trial may have waited in the queue since before a pause or a stop.
      if (isHalted(await store.runs.getControl(run.run_id))) return { status: 'deferred', spent_usd: 0 };
      return await runTrial(services, run, attempt.index, attempt);
    } catch (error) {
      const source = error instanceof Fault && error.source;
      if (source === 'sandbox') await health.testEngine(run?.runtime);
      const trouble = source === 'sandbox' ? health.troubles.engine : source === 'store' && health.troubles.store;
      throw trouble ? new Declined(trouble) : error;
    }
  }

  /** If no worker has a key, the run stops. */
  async #checkKeys(attempt: Attempt, run: Run, suite: Suite): Promise<void> {
    const { services, queue } = this.#worker;
    const why = await this.#require(attempt, `run ${run.run_id} ${run.created_at}`, async () => {
      for (const model of providerModelsOf(suite, run)) services.models.check(model);
    });
    if (!why) return;
    throw new Fault(`No worker of the queue ${queue} can run this. ${why}`, { source: 'worker', remedy: 'stop_run' });
  }

  /** If no worker can get an image, the trial goes on to meet that fault, which other tasks may not share. */
  async #prepareSandbox(attempt: Attempt, run: Run, suite: Suite): Promise<Disposable> {
    const { services, capacity } = this.#worker;
    const planned = trialAt(run, attempt.index);
    for (const image of imagesOfTrial(suite, run, planned)) {
      await this.#require(attempt, image, () => services.engine.obtainImage(image, run.runtime));
    }
    return capacity.hold(memoryOfTrial(taskOf(suite, planned.task.task_id)), attempt.signal);
  }

  /** Declines the trial if `check` fails. Once every worker has declined it, this returns the reason instead. */
  async #require(attempt: Attempt, subject: string, check: () => Promise<unknown>): Promise<string | undefined> {
    const { name, fleet } = this.#worker;
    const { signal, declines } = attempt;
    signal.throwIfAborted();
    const { why } = this.#missing.get(subject) ?? (await this.#recheck(subject, check, attempt));
    if (!why) return undefined;
    const workers = [...new Set([...declines.workers, name])];
    const byAll = fleet.members.every((worker) => workers.includes(worker));
    if (byAll && declines.times >= DECLINES_BEFORE_GIVING_UP) return why;
    throw new Declined(why, { workers, times: declines.times + 1 });
  }

  async #recheck(subject: string, check: () => Promise<unknown>, { run, signal }: Attempt): Promise<{ why?: string }> {
    const why = await Promise.race([check(), once(signal, 'abort')]).then(
      () => undefined,
      (error) => (error instanceof Fault && error.source === 'store' ? Promise.reject(error) : messageOf(error)),
    );
    signal.throwIfAborted();
    const isNew = why && !this.#missing.peek(subject, { allowStale: true })?.why;
    if (isNew) this.#worker.log('warn', `Leaving trials to other workers. ${why}`, { run_id: run.run_id });
    this.#missing.set(subject, { why });
    return { why };
  }
}
