import { EventEmitter, once } from 'node:events';
import type { Engine } from '../core/sandbox/types.ts';
import { Fault, messageOf } from '../core/schemas/errors.ts';
import type { FrozenRuntime } from '../core/schemas/images.ts';
import type { Membership } from '../core/store/presence.ts';
import type { Log } from './log.ts';

const CHECK_MS = 3_000;
/** Three missed renewals of the worker's place in its queue's list of workers. */
const STORE_SILENCE_MS = 15_000;
/** The fault may lie in one run's runtime, so after this long an engine that answers is given trials again. */
const SUSPICION_MS = 60_000;

const NAMES = { engine: 'Docker', store: 'the store' };

/** Checks that a standing worker's Docker engine and store work. It emits `change` when one fails or recovers. */
export class Health extends EventEmitter implements Disposable {
  /** Why each cannot be used, or undefined while it can. */
  readonly troubles: { engine?: string; store?: string } = {};
  readonly #engine: Engine;
  readonly #log: Log;
  readonly #timer: NodeJS.Timeout;
  /** Set from a trial's fault until a sandbox has started again: an engine can answer, and yet start none. */
  #suspect: { runtime?: FrozenRuntime; until: number } | undefined;
  #checking: Promise<void> | undefined;

  constructor(engine: Engine, fleet: Membership, log: Log) {
    super();
    this.#engine = engine;
    this.#log = log;
    this.#timer = setInterval(() => {
      this.#set('store', Date.now() - fleet.renewedAt > STORE_SILENCE_MS ? 'The store does not answer' : undefined);
      void this.#checkEngine();
    }, CHECK_MS);
  }

  get trouble(): string | undefined {
    return this.troubles.engine ?? this.troubles.store;
  }

  /** After a sandbox fault: tells a broken engine from one trial's bad luck, by starting an empty sandbox. */
  async testEngine(runtime: FrozenRuntime | undefined): Promise<void> {
    await this.#checking;
    if (this.troubles.engine) return;
    this.#suspect = { runtime, until: Date.now() + SUSPICION_MS };
    await this.#checkEngine();
  }

  async untilStoreIs(state: 'up' | 'down'): Promise<void> {
    while ((this.troubles.store ? 'down' : 'up') !== state) await once(this, 'change');
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  #checkEngine(): Promise<void> {
    this.#checking ??= this.#engine
      .check(this.#suspect && Date.now() < this.#suspect.until ? this.#suspect.runtime : undefined)
      .then(() => undefined, engineTroubleIn)
      .then((trouble) => {
        this.#checking = undefined;
        if (!trouble) this.#suspect = undefined;
        this.#set('engine', trouble);
      });
    return this.#checking;
  }

  #set(service: keyof typeof NAMES, trouble: string | undefined): void {
    const changed = !trouble !== !this.troubles[service];
    this.troubles[service] = trouble;
    if (!changed) return;
    if (trouble) this.#log('error', `Taking no trials until ${NAMES[service]} works again. ${trouble}`);
    else this.#log('info', `Taking trials again, since ${NAMES[service]} answers.`);
    this.emit('change');
  }
}

/** An image that the store lacks is missing for every worker, so it does not count against this engine. */
function engineTroubleIn(error: unknown): string | undefined {
  const isEngines = error instanceof Fault && error.source === 'sandbox' && error.remedy !== 'give_up';
  return isEngines ? messageOf(error) : undefined;
}
