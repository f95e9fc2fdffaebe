import {
  type Client,
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from '@temporalio/client';
import type { TemporalConfig } from '../../core/local/config.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import type { SuiteOrder } from '../../core/schemas/pushed.ts';
import type { ScheduledRun } from '../../workflows/scheduled.ts';
import { connectClient, detailOf } from '../run/client.ts';

const WORKFLOW_TYPE = 'scheduledRun';

export interface Schedule {
  name: string;
  /** As the user wrote it. */
  when: string;
  queue: string;
  input: SuiteOrder;
  webhook: boolean;
  paused: boolean;
  next_at: string | null;
  last_at: string | null;
}

/** passk's own among a namespace's Temporal Schedules. */
export class Schedules implements AsyncDisposable {
  readonly #client: Client;

  constructor(config: TemporalConfig) {
    this.#client = connectClient(config);
  }

  async create(run: ScheduledRun, plan: { spec: ScheduleSpec; when: string; queue: string }): Promise<void> {
    const name = run.schedule;
    await this.#client.schedule
      .create({
        scheduleId: name,
        spec: plan.spec,
        action: {
          type: 'startWorkflow',
          workflowType: WORKFLOW_TYPE,
          workflowId: name,
          taskQueue: plan.queue,
          args: [run],
        },
        // Temporal would otherwise make up, at the provider's price, for every run that an outage of up to a year missed.
        policies: { overlap: 'SKIP', catchupWindow: '1 hour' },
        memo: { when: plan.when },
      })
      .catch((error: Error) => {
        if (error instanceof ScheduleAlreadyRunning) {
          throw new UsageError(`The schedule ${name} exists. Give another --name, or: passk schedule delete ${name}`);
        }
        throw new UsageError(`Temporal did not take the schedule: ${detailOf(error)}`);
      });
  }

  /** Temporal's list runs a moment behind what was created and deleted. */
  async list(): Promise<Schedule[]> {
    const found: Promise<Schedule | undefined>[] = [];
    for await (const { scheduleId } of this.#client.schedule.list()) found.push(this.#find(scheduleId));
    const schedules = (await Promise.all(found)).filter((schedule) => schedule !== undefined);
    return schedules.sort((a, b) => a.name.localeCompare(b.name));
  }

  async need(name: string): Promise<Schedule> {
    const schedule = await this.#find(name);
    if (schedule) return schedule;
    throw new UsageError(`No schedule is called "${name}". \`passk schedule list\` shows them.`);
  }

  /** The run waits for one that is going on. */
  trigger({ name }: Schedule): Promise<void> {
    return this.#client.schedule.getHandle(name).trigger('BUFFER_ONE');
  }

  delete({ name }: Schedule): Promise<void> {
    return this.#client.schedule.getHandle(name).delete();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#client.connection.close();
  }

  async #find(name: string): Promise<Schedule | undefined> {
    try {
      const description = await this.#client.schedule.getHandle(name).describe();
      return description.action.workflowType === WORKFLOW_TYPE ? scheduleOf(description) : undefined;
    } catch (error) {
      if (error instanceof ScheduleNotFoundError) return undefined;
      throw error;
    }
  }
}

function scheduleOf({ scheduleId, action, memo, state, info }: ScheduleDescription): Schedule {
  const [{ input, webhook }] = action.args as [ScheduledRun];
  return {
    name: scheduleId,
    when: String(memo?.when ?? ''),
    queue: action.taskQueue,
    input,
    webhook,
    paused: state.paused,
    next_at: info.nextActionTimes[0]?.toISOString() ?? null,
    last_at: info.recentActions.at(-1)?.takenAt.toISOString() ?? null,
  };
}
