import { randomBytes } from 'node:crypto';
import { ensureDocker, ensureTemporal } from '../../core/local/index.ts';
import { createModels } from '../../core/models/models.ts';
import type { Models } from '../../core/models/types.ts';
import type { Engine } from '../../core/sandbox/types.ts';
import { OWN_QUEUE_PREFIX } from '../../core/schemas/queues.ts';
import { MAX_CONCURRENCY, type Run } from '../../core/schemas/run.ts';
import { openDepot } from '../../core/store/depot.ts';
import type { Store } from '../../core/store/store.ts';
import { withSharedRates } from '../../workers/shared-rates.ts';
import type { RunningWorker } from '../../workers/worker.ts';

const SWEEP_MS = 30_000;

/** What this process runs trials with. Docker and Temporal's worker are loaded only when something asks for them. */
export class Host implements AsyncDisposable {
  readonly store: Store;
  readonly models: Models;
  /** The queue that this process polls where it is a run's own worker. */
  ownQueue = OWN_QUEUE_PREFIX + randomBytes(6).toString('hex');
  #opened?: Promise<Engine>;
  #worker?: Promise<RunningWorker>;
  #sweeps?: NodeJS.Timeout;

  constructor(store: Store) {
    this.store = store;
    this.models = withSharedRates(createModels(process.env), store.objects);
  }

  engine(): Promise<Engine> {
    this.#opened ??= this.#openEngine();
    return this.#opened;
  }

  /** It takes a while to start, on a thread of its own, so callers start it early and await it late. */
  ownWorker(run: Pick<Run, 'kind'>): Promise<RunningWorker> {
    this.#worker ??= Promise.all([import('../../workers/worker.ts'), ensureTemporal()]).then(([workers, temporal]) => {
      const start: Engine['start'] = async (sandbox) => (await this.engine()).start(sandbox);
      const services = { store: this.store, models: this.models, engine: run.kind === 'run' ? { start } : undefined };
      return workers.startWorker({ temporal, services, queue: this.ownQueue, slots: MAX_CONCURRENCY });
    });
    this.#worker.catch(() => {});
    return this.#worker;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const worker = await this.#worker?.catch(() => undefined);
    worker?.leaveTrials();
    worker?.drain();
    await worker?.stopped.catch(() => {});
    // Only now, since a trial may be the first to open the engine, whose sweeps would keep the process alive.
    const engine = await this.#opened?.catch(() => undefined);
    clearInterval(this.#sweeps);
    // A killed command's last container may have been made only after the first sweep.
    await engine?.sweep().catch(() => {});
    await Promise.all([engine?.close(), this.models.close()]);
  }

  async #openEngine(): Promise<Engine> {
    const [{ createEngine }, dockerHost] = await Promise.all([import('../../core/sandbox/engine.ts'), ensureDocker()]);
    const engine = await createEngine({ dockerHost, depot: openDepot(this.store) });
    // What a sweep misses, the next one finds.
    const sweep = (): void => void engine.sweep().catch(() => {});
    sweep();
    this.#sweeps = setInterval(sweep, SWEEP_MS);
    return engine;
  }
}
