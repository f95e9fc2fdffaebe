import type { ScheduleSpec } from '@temporalio/client';
import { ensureTemporal } from '../../core/local/temporal.ts';
import { planOrder } from '../../core/runs/pushed-run.ts';
import type { SuiteOrder } from '../../core/schemas/pushed.ts';
import { keys } from '../../core/store/keys.ts';
import { putWebhook } from '../../core/store/pushed.ts';
import { notice } from '../../core/util/context.ts';
import { connectStore } from '../open-store.ts';
import { type Schedule, Schedules } from './schedules.ts';

/** `when` is the timetable as the user wrote it. */
export type Timetable = { spec: ScheduleSpec; when: string };

interface NewSchedule {
  name: string;
  input: SuiteOrder;
  timetable: Timetable;
  queue: string;
  /** Each verdict is posted to this URL. */
  webhook?: string;
}

export async function createSchedule({ name, input, timetable, queue, webhook }: NewSchedule): Promise<Schedule> {
  const store = await connectStore();
  const { plan } = await planOrder(store, input);

  await using schedules = new Schedules(await ensureTemporal());
  await schedules.create({ schedule: name, input, webhook: webhook !== undefined }, { ...timetable, queue });
  if (webhook) await putWebhook(store, name, webhook);
  notice(`Its runs need a standing worker: passk worker --queue ${queue}`);
  if (!plan.baseline) notice('The pushed suite has no baseline to gate against. Pin one, then push again.');
  return await schedules.need(name);
}

export async function listSchedules(): Promise<Schedule[]> {
  await using schedules = new Schedules(await ensureTemporal());
  return await schedules.list();
}

export async function triggerSchedule(name: string): Promise<Schedule> {
  await using schedules = new Schedules(await ensureTemporal());
  const schedule = await schedules.need(name);
  await schedules.trigger(schedule);
  return schedule;
}

export async function deleteSchedule(name: string): Promise<Schedule> {
  await using schedules = new Schedules(await ensureTemporal());
  const schedule = await schedules.need(name);
  if (schedule.webhook) await (await connectStore()).objects.remove([keys.webhook(name)]);
  await schedules.delete(schedule);
  return schedule;
}
