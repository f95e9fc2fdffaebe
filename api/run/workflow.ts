import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApplicationFailure,
  type Client,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { z } from 'zod';
import type { TemporalConfig } from '../../core/local/config.ts';
import { identify, isAlive } from '../../core/machine/processes.js';
import type { WorkOrder } from '../../core/runs/work-order.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { endedIn, type Progress, type ShardProgress, sumTallies } from '../../core/schemas/progress.ts';
import type { Run } from '../../core/schemas/run.ts';
import { connectClient, detailOf } from './client.ts';
import type { RunProgress } from './options.ts';

/** `worker` is the one process that polls the queue, where a command runs the trials itself. */
const memoSchema = z.object({
  created_at: z.string().optional(),
  worker: z.object({ host: z.string(), pid: z.int().positive(), start: z.string() }).optional(),
});
type Memo = z.infer<typeof memoSchema>;

export interface OpenExecution extends Pick<Memo, 'worker'> {
  queue: string;
  executionId: string;
  /** Two stores that share a Temporal can each hold a run of this id. */
  isForeign: boolean;
}

/** `lost`: Temporal no longer knows of the workflow. `failure` says why it broke, where it did. */
type WorkflowEnd = { how: 'closed' | 'terminated' | 'lost'; failure?: string };

/** A process that is known to be alive is given longer to answer, since it may just be busy. */
const ANSWER_MS = { short: 3_000, long: 10_000 };
const OUTAGE_PATIENCE_MS = 600_000;

/** Whether a worker ran on this machine and has ended. */
export function hasDied(worker: Memo['worker']): boolean {
  return worker?.host === hostname() && !isAlive(worker);
}

/** The Temporal client's calls for one run's workflow. Disposing of it ends those that are still waiting. */
export class RunWorkflow implements AsyncDisposable {
  readonly #config: TemporalConfig;
  readonly #run: Run;
  readonly #client: Client;
  readonly #closing = new AbortController();
  readonly #calls = new Set<AbortController>();

  constructor(config: TemporalConfig, run: Run) {
    this.#config = config;
    this.#run = run;
    this.#client = connectClient(config);
  }

  get #handle(): WorkflowHandle {
    return this.#client.workflow.getHandle(this.#run.run_id);
  }

  async describe(): Promise<OpenExecution | undefined> {
    try {
      const { status, taskQueue, runId, memo } = await this.#within(10_000, () => this.#handle.describe());
      if (status.name !== 'RUNNING') return undefined;
      const { worker, created_at = this.#run.created_at } = memoSchema.safeParse(memo).data ?? {};
      return { worker, queue: taskQueue, executionId: runId, isForeign: created_at !== this.#run.created_at };
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw new UsageError(
        `Temporal at ${this.#config.address} cannot be used: ${detailOf(error)}. Try \`passk doctor\`.`,
      );
    }
  }

  /** As `describe`, but never another store's. */
  async describeOurs(): Promise<OpenExecution | undefined> {
    const open = await this.describe();
    return open?.isForeign ? undefined : open;
  }

  /** Whether a worker serves the execution. Temporal lists a dead poller for minutes, so this asks the workflow. */
  async isServed({ worker }: OpenExecution): Promise<boolean> {
    const ms = worker?.host === hostname() ? ANSWER_MS.long : ANSWER_MS.short;
    return !hasDied(worker) && (await this.#query(this.#run.run_id, ms)) !== undefined;
  }

  /** Gives the execution's id, or undefined where another command has just started one. */
  async start(
    order: Omit<WorkOrder, 'run_id'>,
    where: { queue: string; pid?: number; replace: boolean },
  ): Promise<string | undefined> {
    const { run_id, created_at, suite } = this.#run;
    try {
      const handle = await this.#client.workflow.start(order.take === 'errored' ? 'retryRun' : 'runSuite', {
        workflowId: run_id,
        taskQueue: where.queue,
        args: [{ run_id, shards: order.shards, marked: true }],
        memo: {
          created_at,
          suite: suite.name,
          ...(where.pid && { worker: { host: hostname(), ...identify(where.pid) } }),
        },
        workflowIdConflictPolicy: where.replace ? 'TERMINATE_EXISTING' : 'FAIL',
      });
      return handle.firstExecutionRunId;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return undefined;
      throw error;
    }
  }

  signal(name: 'pause' | 'resume'): Promise<void> {
    return unlessEnded(this.#handle.signal(name));
  }

  cancel(): Promise<void> {
    return unlessEnded(this.#handle.cancel());
  }

  terminate(reason: string): Promise<void> {
    return unlessEnded(this.#handle.terminate(reason));
  }

  /** Waits out outages. Without an id, it is the latest. */
  async waitForEnd(executionId?: string): Promise<WorkflowEnd> {
    const handle = this.#client.workflow.getHandle(this.#run.run_id, executionId);
    let downSince: number | undefined;
    for (;;) {
      try {
        if (downSince) await this.#within(5_000, () => handle.describe());
        downSince = undefined;
        await this.#untilClosed(() => handle.result());
        return { how: 'closed' };
      } catch (error) {
        if (error instanceof WorkflowNotFoundError) return { how: 'lost' };
        if (error instanceof WorkflowFailedError) {
          const { cause } = error;
          if (cause instanceof TerminatedFailure) return { how: 'terminated' };
          const hasBroken = cause instanceof ApplicationFailure && cause.type !== 'RunIncomplete';
          return { how: 'closed', failure: hasBroken ? cause.message : undefined };
        }
        downSince ??= Date.now();
        if (Date.now() - downSince > OUTAGE_PATIENCE_MS) {
          throw new Error(`Temporal at ${this.#config.address} has stopped answering: ${detailOf(error)}`);
        }
        await sleep(500, undefined, { signal: this.#closing.signal });
      }
    }
  }

  /** Asks the open shards too, since they report to the run in batches. Undefined where no worker answers in time. */
  async progress(): Promise<RunProgress | undefined> {
    const { run_id } = this.#run;
    const run = await this.#query<Progress>(run_id, ANSWER_MS.long);
    if (!run) return undefined;
    const answers = await Promise.all(run.open_shards.map((id) => this.#query<ShardProgress>(id, ANSWER_MS.short)));
    const shards = answers.filter((answer) => answer !== undefined);
    const tally = sumTallies(shards.length === answers.length ? [run.settled, ...shards] : [run]);
    const in_flight = shards.reduce((sum, shard) => sum + shard.in_flight, 0);
    return {
      run_id,
      state: run.state,
      planned: run.planned,
      ...tally,
      pending: run.planned - endedIn(tally),
      in_flight,
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    for (const call of this.#calls) call.abort();
    await this.#client.connection.close();
  }

  #query<Answer>(workflowId: string, ms: number): Promise<Answer | undefined> {
    return this.#within(ms, () => this.#client.workflow.getHandle(workflowId).query<Answer>('progress')).catch(
      () => undefined,
    );
  }

  #within<Value>(ms: number, call: () => Promise<Value>): Promise<Value> {
    return this.#untilClosed(() => this.#client.withDeadline(Date.now() + ms, call));
  }

  /** Each call has a signal of its own, since the client never removes its listeners. */
  async #untilClosed<Value>(call: () => Promise<Value>): Promise<Value> {
    this.#closing.signal.throwIfAborted();
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    this.#calls.add(controller);
    return this.#client.withAbortSignal(controller.signal, call).finally(() => this.#calls.delete(controller));
  }
}

async function unlessEnded(request: Promise<unknown>): Promise<void> {
  await request.catch((error: unknown) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error)));
}
