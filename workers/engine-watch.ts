import type { Engine } from '../core/sandbox/types.ts';
import { Fault, messageOf } from '../core/schemas/errors.ts';
import type { FrozenRuntime } from '../core/schemas/images.ts';

const CHECK_MS = 3_000;
/** The fault may lie in one run's runtime, so after this long an engine that answers is given trials again. */
const SUSPICION_MS = 60_000;

/** Knows whether a worker's Docker engine is broken, and notices when it has been mended. */
export class EngineWatch implements Disposable {
  /** Why the engine cannot run trials. */
  trouble: string | undefined;
  readonly #engine: Engine;
  readonly #onChange: (trouble: string | undefined) => void;
  readonly #timer: NodeJS.Timeout;
  /** Set from a trial's fault until a sandbox has started again: an engine can answer, and yet start none. */
  #suspect: FrozenRuntime | undefined;
  #suspectedAt = 0;
  #checking: Promise<void> | undefined;

  constructor(engine: Engine, onChange: (trouble: string | undefined) => void) {
    this.#engine = engine;
    this.#onChange = onChange;
    this.#timer = setInterval(() => this.#check(), CHECK_MS);
  }

  /** After a sandbox fault: tells a broken engine from one trial's bad luck, by starting an empty sandbox. */
  async investigate(runtime: FrozenRuntime | undefined): Promise<void> {
    await this.#checking;
    if (this.trouble) return;
    this.#suspect = runtime;
    this.#suspectedAt = Date.now();
    await this.#check();
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  #check(): Promise<void> {
    this.#checking ??= this.#engine
      .check(Date.now() - this.#suspectedAt < SUSPICION_MS ? this.#suspect : undefined)
      .then(() => undefined, troubleIn)
      .then((trouble) => {
        const changed = (trouble === undefined) !== (this.trouble === undefined);
        this.trouble = trouble;
        this.#checking = undefined;
        if (!trouble) this.#suspect = undefined;
        if (changed) this.#onChange(trouble);
      });
    return this.#checking;
  }
}

/** What the store lacks, every worker lacks. */
function troubleIn(error: unknown): string | undefined {
  const isEngines = error instanceof Fault && error.source === 'sandbox' && error.remedy !== 'give_up';
  return isEngines ? messageOf(error) : undefined;
}
