import { type Command, Option } from 'commander';
import { z } from 'zod';
import {
  createSchedule,
  deleteSchedule,
  listSchedules,
  type Timetable,
  triggerSchedule,
} from '../../api/schedule/manage.ts';
import type { Schedule } from '../../api/schedule/schedules.ts';
import { paragraphs, tableLines } from '../../core/report/render/screen.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { nameSchema } from '../../core/schemas/pushed.ts';
import { STANDING_QUEUE } from '../../core/schemas/queues.ts';
import { MAX_CONCURRENCY } from '../../core/schemas/run.ts';
import { minuteOf } from '../../core/util/format.ts';
import { timeSpan, valueOfType, wholeNumber } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { addChoiceOptions, type ChoiceFlags, dollars, queueName } from '../run-flags.ts';

interface Flags extends ChoiceFlags {
  name?: string;
  cron?: string;
  every?: string;
  timezone: string;
  webhook?: string;
  queue: string;
  concurrency?: number;
  budget?: number;
  json?: boolean;
}

const webUrl = z
  .url({ protocol: /^https?$/, error: 'Give a URL that starts with https:// or http://', abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, 'Give a URL with no user name or password in it');
const span = z.string().refine((text) => timeSpan(text) > 0, 'Give a span above 0');

export default function schedule(command: Command): void {
  defineCreate(command.command('create').description('Run a pushed suite on a timetable'));
  command.command('list').description('List schedules').option('--json', 'Print one JSON array').action(list);
  defineAction(
    command.command('trigger').description('Start a run of a schedule now'),
    triggerSchedule,
    ({ name, queue }) => `Triggered ${name}. \`passk runs\` lists the run once a worker of the queue ${queue} has it.`,
  );
  defineAction(
    command.command('delete').description('Delete a schedule. Its runs stay'),
    deleteSchedule,
    ({ name }) => `Deleted the schedule ${name}.`,
  );
}

function defineAction(
  command: Command,
  action: (name: string) => Promise<Schedule>,
  describe: (schedule: Schedule) => string,
): void {
  command
    .argument('<name>', "The schedule's name")
    .option('--json', 'Print the schedule as JSON')
    .action(async (name: string, { json }: { json?: boolean }) => {
      const found = await action(name);
      if (json) printJson({ format: 1, ...found });
      else print(describe(found));
    });
}

function defineCreate(command: Command): void {
  command
    .argument('<suite>', 'The name of a pushed suite')
    .option('--cron <expression>', 'When to run, such as "0 3 * * *"')
    .addOption(new Option('--every <span>', 'Or how often, such as 6h').argParser(valueOfType(span)).conflicts('cron'))
    .option('--timezone <name>', 'The time zone of --cron, such as Europe/Berlin', 'UTC')
    .option('--name <name>', "The schedule's name (default: the suite's)", valueOfType(nameSchema))
    .option('--webhook <url>', 'Post each verdict here, as JSON', valueOfType(webUrl))
    .option('--queue <name>', 'The queue of the standing workers', queueName, STANDING_QUEUE)
    .option('-j, --concurrency <n>', 'Trials in flight, over all workers', wholeNumber(1, MAX_CONCURRENCY))
    .option('--budget <usd>', 'Spending cap of each run', dollars);
  addChoiceOptions(command).option('--json', 'Print the schedule as JSON').action(create);
}

async function create(suite: string, flags: Flags): Promise<void> {
  const { name = suite, versions, model, trials, concurrency, budget, sample, seed, decide, webhook, queue } = flags;
  const timetable = timetableOf(flags);
  const input = { suite, versions, models: model, trials, concurrency, budget_usd: budget, sample, seed, decide };
  const schedule = await createSchedule({ name, input, timetable, queue, webhook });
  if (flags.json) printJson({ format: 1, ...schedule });
  else print(`Created the schedule ${name}. Its next run starts at ${schedule.next_at ?? 'no time'}.`);
}

function timetableOf({ cron, every, timezone }: Flags): Timetable {
  if (every) return { spec: { intervals: [{ every: timeSpan(every) }] }, when: `every ${every}` };
  if (cron) return { spec: { cronExpressions: [cron], timezone }, when: `${cron} (${timezone})` };
  throw new UsageError('Say when to run: --cron "0 3 * * *", or --every 6h.');
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const found = await listSchedules();
  if (json) return printJson(found);
  if (found.length === 0) return print('No schedules yet. Make one with `passk schedule create`.');
  const minute = (time: string | null): string => (time ? minuteOf(time) : 'never');
  const head = ['schedule', 'suite', 'when', 'queue', 'webhook', 'last (UTC)', 'next (UTC)'];
  const rows = found.map(({ name, input, when, queue, webhook, paused, last_at, next_at }) => [
    name,
    input.suite,
    when,
    queue,
    webhook ? 'yes' : 'no',
    minute(last_at),
    paused ? 'paused' : minute(next_at),
  ]);
  process.stdout.write(paragraphs([tableLines({ head, rows }, head.length)]));
}
