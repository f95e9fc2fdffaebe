import { once } from 'node:events';
import { LRUCache } from 'lru-cache';
import { type Attempt, Declined } from '../activities/trials.ts';
import { providerModelsOf } from '../core/runs/prepare-run.ts';
import type { Engine } from '../core/sandbox/types.ts';
import { Fault, messageOf } from '../core/schemas/errors.ts';
import type { Run } from '../core/schemas/run.ts';
import { join, type Membership } from '../core/store/presence.ts';
import type { TrialServices } from '../core/trial/run-trial.ts';
import type { Log } from './log.ts';

/** A killed worker counts as able for this long, which is time to restart it. */
export const ROLL_CALL = { beatMs: 5_000, lapseMs: 120_000 };
/** How long every worker must have been unable before that counts: an able one may be starting up. */
const PATIENCE_MS = 10_000;
const FORGET_MS = 30_000;
/** Declined trials come back each second, which is too often to ask a registry. */
const REFETCH_MS = 10_000;

/** This worker among the others of its queue. */
interface Crew {
  name: string;
  queue: string;
  roll: Membership;
  log: Log;
}

interface Refusal {
  /** The workers that have the same lack. */
  unable: Promise<Membership>;
  /** By shard id, so that a resumed run waits anew for a worker that has only just started. */
  unanimousSince: Map<string, number>;
  forget: NodeJS.Timeout;
}

/** Turns away the trials for which this worker lacks a key or an image, while another worker may have it. */
export class LackWatch implements AsyncDisposable {
  readonly #services: TrialServices & { engine: Engine };
  readonly #crew: Crew;
  readonly #keyLacks = new WeakMap<Run, string | undefined>();
  readonly #imageLacks = new LRUCache<string, string>({ max: 1_000, ttl: REFETCH_MS });
  /** By run id for a key, and by image id for an image. */
  readonly #refusals = new Map<string, Refusal>();

  constructor(services: TrialServices & { engine: Engine }, crew: Crew) {
    this.#services = services;
    this.#crew = crew;
  }

  /** Once no worker has the key, it throws a Fault that stops the run. */
  async checkKeys(attempt: Attempt): Promise<void> {
    const { run } = attempt;
    if (!this.#keyLacks.has(run)) this.#keyLacks.set(run, await this.#findKeyLack(run));
    const lack = this.#keyLacks.get(run);
    if (!lack) return;
    await this.#declineUnlessAllLack(run.run_id, lack, attempt);
    const message = `No worker of the queue ${this.#crew.queue} can run this. ${lack}`;
    throw new Fault(message, { source: 'worker', remedy: 'stop_run' });
  }

  /** Once no worker can get the image, it lets the trial go on to meet that fault, which other tasks may not share. */
  async checkImage(attempt: Attempt, image: string): Promise<void> {
    const { signal } = attempt;
    if (!signal.aborted && !this.#imageLacks.has(image))
      await Promise.race([this.#fetch(image, attempt.run), once(signal, 'abort')]);
    signal.throwIfAborted();
    const lack = this.#imageLacks.get(image, { allowStale: true });
    if (lack) await this.#declineUnlessAllLack(image.replace(':', '-'), lack, attempt);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#refusals.keys()].map((subject) => this.#forget(subject)));
  }

  async #findKeyLack(run: Run): Promise<string | undefined> {
    const models = providerModelsOf(await this.#services.store.suites.get(run.suite.hash), run);
    try {
      for (const model of models) this.#services.models.check(model);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  async #fetch(image: string, run: Run): Promise<void> {
    try {
      await this.#services.engine.obtainImage(image, run.runtime);
      this.#imageLacks.delete(image);
    } catch (error) {
      if (!(error instanceof Fault && error.source === 'sandbox')) throw error;
      this.#imageLacks.set(image, error.message);
    }
  }

  async #declineUnlessAllLack(subject: string, lack: string, { run, shardId }: Attempt): Promise<void> {
    const refusal = this.#refusals.get(subject) ?? this.#refuse(subject, lack, run);
    refusal.forget.refresh();
    const unable = await refusal.unable.catch(() => undefined);
    const isUnanimous = this.#crew.roll.members.every((worker) => unable?.members.includes(worker));
    const since = (isUnanimous && refusal.unanimousSince.get(shardId)) || Date.now();
    if (isUnanimous) refusal.unanimousSince.set(shardId, since);
    else refusal.unanimousSince.clear();
    if (!unable) await this.#forget(subject);
    if (Date.now() - since < PATIENCE_MS) throw new Declined(lack);
  }

  #refuse(subject: string, lack: string, { run_id }: Run): Refusal {
    this.#crew.log('warn', `Leaving trials to other workers. ${lack}`, { run_id });
    const unable = join(this.#services.store.objects, { path: ['unable', subject], ...ROLL_CALL }, this.#crew.name);
    const refusal = { unable, unanimousSince: new Map(), forget: setTimeout(() => this.#forget(subject), FORGET_MS) };
    this.#refusals.set(subject, refusal);
    return refusal;
  }

  async #forget(subject: string): Promise<void> {
    const refusal = this.#refusals.get(subject);
    this.#refusals.delete(subject);
    clearTimeout(refusal?.forget);
    await (await refusal?.unable.catch(() => undefined))?.[Symbol.asyncDispose]();
  }
}
