import { setTimeout as sleep } from 'node:timers/promises';
import type { ExecResult } from '../../../sandbox/types.ts';
import type { Serve } from '../../../schemas/http-agent.ts';
import { clip } from '../../../util/text.ts';
import { type DriverContext, MAX_OUTPUT_BYTES, type TurnFailure } from '../driver.ts';
import { commandOf } from '../presets.ts';

const DEFAULT_START_SECONDS = 60;
const POLL_MS = 50;
/** A server's connections close as it dies, a moment before its exit is reported. */
const EXIT_GRACE_MS = 250;
const SHOWN_LOG_LENGTH = 3000;

export const NOT_STARTED = "The agent's server did not come up. Check the version's serve, files and install.";

/** The process that a version's `serve` starts. */
export class AgentServer {
  readonly #context: DriverContext;
  readonly #serve: Serve;
  #run: Promise<ExecResult | undefined> | undefined;
  #exit: ExecResult | undefined;

  constructor(context: DriverContext, serve: Serve) {
    this.#context = context;
    this.#serve = serve;
  }

  /** Resolves once the port answers, or with the reason why it does not. */
  async start(): Promise<TurnFailure | undefined> {
    const { sandbox, referee, version } = this.#context;
    const { port, timeout_seconds: seconds = DEFAULT_START_SECONDS } = this.#serve;
    if (await this.#answers()) {
      return { failure: 'was not started.', advice: `Port ${port} is already in use. Change serve.port.` };
    }
    // Python would otherwise hold its log back, and lose it when it is killed.
    const env = { PORT: String(port), PYTHONUNBUFFERED: '1', ...this.#context.env };
    this.#run = sandbox
      .exec({ command: `exec 1>&2\n${commandOf(version)}`, env, maxOutputBytes: MAX_OUTPUT_BYTES })
      .then(
        (exit) => (this.#exit = exit),
        // A sandbox that has broken stops the trial through its own signal.
        () => undefined,
      );
    await sandbox.awaitCore();
    // Counting polls, and not time, leaves out any freeze of the worker or the engine.
    for (let polls = 0; !(await this.#answers()); polls++) {
      if (this.#exit || polls * POLL_MS >= seconds * 1000) {
        const wait = this.#exit ? '' : ` within ${seconds} s (serve.timeout_seconds)`;
        return { failure: await this.explain(`did not answer on port ${port}${wait}`), advice: NOT_STARTED };
      }
      await sleep(POLL_MS, undefined, { signal: referee.signal });
    }
    return undefined;
  }

  /** Ends the server, and adds to a failure how it exited and what it logged. */
  async explain(failure: string): Promise<string> {
    const exit = await Promise.race([this.#run, sleep(EXIT_GRACE_MS)]);
    // Once the trial has stopped, a kill could hit its verifier.
    this.#context.referee.signal.throwIfAborted();
    await this.#context.sandbox.killAgent();
    const log = clip(`${await this.log()}`.trim(), SHOWN_LOG_LENGTH);
    const ending = exit ? `\nThe server exited with status ${exit.exitCode}.` : '';
    return `${failure}${ending}\n${log ? `The server's log:\n${log}` : 'The server logged nothing.'}`;
  }

  /** Standard output and error together. It waits for the server's end. */
  async log(): Promise<Buffer> {
    return this.#context.masked((await this.#run)?.stderr ?? Buffer.alloc(0));
  }

  async #answers(): Promise<boolean> {
    const connection = await this.#context.sandbox.connect(this.#serve.port);
    connection?.destroy();
    return connection !== undefined;
  }
}
