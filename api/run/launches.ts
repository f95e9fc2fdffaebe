import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  isGrpcServiceError,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { z } from 'zod';
import type { WorkOrder } from '../../activities/bookkeeping.ts';
import type { TemporalConfig } from '../../core/local/config.ts';
import { identify, isAlive } from '../../core/machine/processes.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import { type Progress, type ShardProgress, sumTallies } from '../../core/schemas/progress.ts';
import type { Run } from '../../core/schemas/run.ts';
import { connectClient } from './client.ts';

/** `worker` is the one process that polls an own queue. */
const memoSchema = z.object({
  created_at: z.string().optional(),
  worker: z.object({ host: z.string(), pid: z.int().positive(), start: z.string() }).optional(),
});

/** A run's open workflow. */
export interface Launch extends z.infer<typeof memoSchema> {
  queue: string;
  /** Temporal's own id for the execution. */
  execution: string;
}

/** `failure` is the workflow's own word for why it did not complete. `lost`: Temporal no longer knows of it. */
export type Ending = { how: 'closed'; failure?: Error } | { how: 'terminated' | 'lost' };

/** A process that is known to be alive is given longer to answer: it may just be busy. */
const ANSWER_MS = { unknownProcess: 3_000, liveProcess: 10_000 };
const OUTAGE_PATIENCE_MS = 600_000;
/** A process on another machine can be known to be gone only by its silence. */
const DESERTION_MS = { check: 2_000, silence: 60_000 };

/** One run's workflows, as a command sees them. */
export class Launches implements AsyncDisposable {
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

  async find(): Promise<Launch | undefined> {
    try {
      const { status, taskQueue, runId, memo } = await this.#within(10_000, () => this.#handle.describe());
      if (status.name !== 'RUNNING') return undefined;
      return { ...memoSchema.safeParse(memo).data, queue: taskQueue, execution: runId };
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw new UsageError(
        `Temporal at ${this.#config.address} cannot be used: ${detailOf(error)}. Try \`passk doctor\`.`,
      );
    }
  }

  /** Two stores that share a Temporal can each hold a run of this id. */
  isForeign(launch: Launch): boolean {
    return launch.created_at !== undefined && launch.created_at !== this.#run.created_at;
  }

  /** As `find`, but never another store's. */
  async findOurs(): Promise<Launch | undefined> {
    const launch = await this.find();
    return launch && !this.isForeign(launch) ? launch : undefined;
  }

  /** Temporal lists a dead poller for minutes, so this asks the workflow itself. */
  async isPolled({ worker }: Launch): Promise<boolean> {
    const isLocal = worker?.host === hostname();
    if (isLocal && !isAlive(worker)) return false;
    return (await this.#query(this.#run.run_id, ANSWER_MS[isLocal ? 'liveProcess' : 'unknownProcess'])) !== undefined;
  }

  /** Gives the execution, or undefined where another command has just started one. */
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

  /** Waits out outages. Without `execution`, it is the latest. */
  async awaitEnd(execution?: string): Promise<Ending> {
    const handle = this.#client.workflow.getHandle(this.#run.run_id, execution);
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
          return error.cause instanceof TerminatedFailure
            ? { how: 'terminated' }
            : { how: 'closed', failure: error.cause };
        }
        downSince ??= Date.now();
        if (Date.now() - downSince > OUTAGE_PATIENCE_MS) {
          throw new Error(`Temporal at ${this.#config.address} has stopped answering: ${detailOf(error)}`);
        }
        await sleep(500, undefined, { signal: this.#closing.signal });
      }
    }
  }

  /** Resolves once another command that is the run's own worker is gone. Standing workers are waited for without end. */
  async awaitDesertion(ownQueue: string): Promise<void> {
    let heardAt = Date.now();
    for (;;) {
      await sleep(DESERTION_MS.check, undefined, { signal: this.#closing.signal });
      const { worker, queue } = (await this.find().catch(() => undefined)) ?? {};
      // Asked even where it seems dead: containers can share a host name, and yet not see each other's processes.
      if (!worker || queue === ownQueue || (await this.#query(this.#run.run_id, ANSWER_MS.unknownProcess))) {
        heardAt = Date.now();
      } else if ((worker.host === hostname() && !isAlive(worker)) || Date.now() - heardAt > DESERTION_MS.silence) {
        return;
      }
    }
  }

  /** Up to the moment, since it asks the open shards too. Undefined where no worker answers in time. */
  async progress(): Promise<(Progress & { in_flight: number }) | undefined> {
    const run = await this.#query<Progress>(this.#run.run_id, ANSWER_MS.liveProcess);
    if (!run) return undefined;
    const answers = await Promise.all(
      run.open_shards.map((id) => this.#query<ShardProgress>(id, ANSWER_MS.unknownProcess)),
    );
    const shards = answers.filter((answer) => answer !== undefined);
    const in_flight = shards.reduce((sum, shard) => sum + shard.in_flight, 0);
    return { ...run, ...(shards.length === answers.length && sumTallies([run.settled, ...shards])), in_flight };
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

function detailOf(error: unknown): string {
  const { cause } = error as Error;
  return isGrpcServiceError(cause) ? cause.details : messageOf(error);
}
