import { randomBytes } from 'node:crypto';
import { ensureDocker, restartCrashedDocker } from '../../core/local/docker.ts';
import { ensureTemporal } from '../../core/local/temporal.ts';
import { createModels } from '../../core/models/models.ts';
import type { Models } from '../../core/models/types.ts';
import type { Engine } from '../../core/sandbox/types.ts';
import { OWN_QUEUE_PREFIX } from '../../core/schemas/queues.ts';
import { MAX_CONCURRENCY, type Run } from '../../core/schemas/run.ts';
import { openImageStore } from '../../core/store/images.ts';
import type { Store } from '../../core/store/store.ts';
import { environment, notice } from '../../core/util/context.ts';
import { within } from '../../core/util/deadline.ts';
import { StoreSharedRates } from '../../workers/shared-rates.ts';
import type { RunningWorker } from '../../workers/worker.ts';

const SWEEP_EVERY_MS = 30_000;
const CLOSING_MS = { lastSweep: 5_000, all: 20_000 };

/** What this process runs trials with. Docker and Temporal's worker are loaded only when something asks for them. */
export class LocalWorker implements AsyncDisposable {
  readonly store: Store;
  readonly models: Models;
  /** The queue that this process polls, where it runs the trials of a run itself. */
  queue = OWN_QUEUE_PREFIX + randomBytes(6).toString('hex');
  /** For grading stored traces, which starts Docker only if a task has graders. */
  readonly lazyEngine: Pick<Engine, 'start' | 'openFolder' | 'runtimeImage'> = {
    start: async (options) => (await this.engine()).start(options),
    openFolder: async (id) => (await this.engine()).openFolder(id),
    runtimeImage: async () => (await this.engine()).runtimeImage(),
  };
  #engine?: Promise<Engine>;
  #dockerHost?: string;
  #polling?: Promise<RunningWorker>;
  #sweeps?: NodeJS.Timeout;

  constructor(store: Store) {
    this.store = store;
    this.models = createModels(environment(), new StoreSharedRates(store.objects));
  }

  engine(): Promise<Engine> {
    this.#engine ??= this.#openEngine();
    return this.#engine;
  }

  /** Starts polling the queue. That takes a while, on a thread of its own, so callers ask early and await late. */
  poll({ kind }: Pick<Run, 'kind'>): Promise<RunningWorker> {
    const { store, models, queue } = this;
    this.#polling ??= Promise.all([
      import('../../workers/worker.ts'),
      ensureTemporal(),
      kind === 'run' ? this.engine() : this.lazyEngine,
    ]).then(([{ startWorker }, temporal, engine]) =>
      startWorker({ temporal, services: { store, models, engine }, queue, slots: MAX_CONCURRENCY }),
    );
    this.#polling.catch(() => {});
    return this.#polling;
  }

  /** Resolves when the engine answers, or at once where none is in use. */
  async checkEngine(): Promise<void> {
    if (!this.#engine || !this.#dockerHost) return;
    await restartCrashedDocker(this.#dockerHost);
    await (await this.#engine).check();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const hasClosed = await within(
      CLOSING_MS.all,
      this.#close().then(() => true),
    );
    clearInterval(this.#sweeps);
    if (!hasClosed) notice('Stopped waiting for Docker, Temporal or the store to answer. Sandboxes end by themselves.');
  }

  async #close(): Promise<void> {
    const polling = await this.#polling?.catch(() => undefined);
    polling?.leaveTrials();
    polling?.drain();
    await polling?.stopped.catch(() => {});
    const engine = await this.#engine?.catch(() => undefined);
    // A killed command's last container may have been made only after the first sweep.
    if (engine) await within(CLOSING_MS.lastSweep, engine.sweep()).catch(() => {});
    await Promise.all([engine?.close(), this.models.close()]);
  }

  async #openEngine(): Promise<Engine> {
    const [{ createEngine }, dockerHost] = await Promise.all([import('../../core/sandbox/engine.ts'), ensureDocker()]);
    this.#dockerHost = dockerHost;
    const engine = await createEngine({ dockerHost, imageStore: openImageStore(this.store) });
    // What one sweep misses, the next one finds.
    const sweep = (): void => void engine.sweep().catch(() => {});
    sweep();
    this.#sweeps = setInterval(sweep, SWEEP_EVERY_MS).unref();
    return engine;
  }
}
