import { Fault } from '../../schemas/errors.ts';
import { MAX_GRADER_SANDBOXES } from '../../schemas/graders.ts';
import { type GradedRun, type GraderEngine, GraderSandbox } from './grader-sandbox.ts';

/** Most graders take a millisecond, so one sandbox serves a run. Another starts only when a call has waited this long. */
const PATIENCE_MS = 1_000;
const IDLE_MS = 30_000;

const pools = new WeakMap<GraderEngine, Map<string, GraderPool>>();

/** The sandboxes in which this process calls one run's graders. Each is reused until a call leaves something in it. */
export class GraderPool {
  readonly #open: () => Promise<GraderSandbox>;
  readonly #onEmpty: () => void;
  readonly #idle: GraderSandbox[] = [];
  /** Calls that wait for a turn, oldest first. */
  readonly #queue = new Set<() => void>();
  #busy = 0;
  #width = 1;
  #hasOpened = false;
  #idleTimer: NodeJS.Timeout | undefined;

  static of(engine: GraderEngine, run: GradedRun): GraderPool {
    const open = (): Promise<GraderSandbox> => GraderSandbox.open(engine, run);
    const byRun = pools.get(engine) ?? new Map<string, GraderPool>();
    const pool = byRun.get(run.run_id) ?? new GraderPool(open, () => byRun.delete(run.run_id));
    pools.set(engine, byRun.set(run.run_id, pool));
    return pool;
  }

  constructor(open: () => Promise<GraderSandbox>, onEmpty: () => void = () => {}) {
    this.#open = open;
    this.#onEmpty = onEmpty;
  }

  /** Lends a sandbox. One that broke while it was idle fails the work, so that is tried once more. */
  async use<Value>(work: (sandbox: GraderSandbox) => Promise<Value>): Promise<Value> {
    await this.#takeTurn();
    try {
      return await this.#attempt(work);
    } catch (error) {
      if (!(error instanceof Fault && error.remedy === 'retry')) throw error;
      return await this.#attempt(work);
    } finally {
      this.#busy--;
      this.#admit();
      if (this.#busy === 0) this.#idleTimer = setTimeout(() => this.#closeIdle(), IDLE_MS).unref();
    }
  }

  async #attempt<Value>(work: (sandbox: GraderSandbox) => Promise<Value>): Promise<Value> {
    let sandbox = this.#idle.pop();
    while (sandbox && !sandbox.isReusable) sandbox = this.#idle.pop();
    sandbox ??= await this.#open();
    this.#hasOpened = true;
    try {
      const value = await work(sandbox);
      if (sandbox.isReusable) this.#idle.push(sandbox);
      else await sandbox.close();
      return value;
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  async #takeTurn(): Promise<void> {
    clearTimeout(this.#idleTimer);
    const turn = new Promise<void>((resolve) => this.#queue.add(resolve));
    const widen = setInterval(() => {
      // A wait for the first sandbox to start says nothing about the graders.
      if (this.#hasOpened) this.#width = Math.min(this.#width + 1, MAX_GRADER_SANDBOXES);
      this.#admit();
    }, PATIENCE_MS);
    this.#admit();
    await turn;
    clearInterval(widen);
  }

  #admit(): void {
    for (const start of this.#queue) {
      if (this.#busy >= this.#width) return;
      this.#queue.delete(start);
      this.#busy++;
      start();
    }
  }

  #closeIdle(): void {
    for (const sandbox of this.#idle.splice(0)) void sandbox.close();
    this.#onEmpty();
  }
}
