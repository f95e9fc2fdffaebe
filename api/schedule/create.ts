import type { ScheduleSpec } from '@temporalio/client';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import { planOrder } from '../../activities/pushed-run.ts';
import { timeSpan, valueOfType, wholeNumber } from '../../cli/flags.ts';
import { ensureTemporal } from '../../core/local/index.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { nameSchema } from '../../core/schemas/pushed.ts';
import { STANDING_QUEUE } from '../../core/schemas/queues.ts';
import { MAX_CONCURRENCY } from '../../core/schemas/run.ts';
import { putWebhook } from '../../core/store/pushed.ts';
import { connectStore } from '../open-store.ts';
import { addChoiceOptions, type ChoiceFlags, dollars, queueName } from '../run/options.ts';
import { Schedules } from './schedules.ts';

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

export function defineCreate(command: Command): void {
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
  const { name = suite, versions, model, trials, concurrency, budget, sample, seed, webhook, queue } = flags;
  const timetable = timetableOf(flags);
  const input = { suite, versions, models: model, trials, concurrency, budget_usd: budget, sample, seed };
  const store = await connectStore();
  const { plan } = await planOrder(store, input);

  await using schedules = new Schedules(await ensureTemporal());
  await schedules.create({ schedule: name, input, webhook: webhook !== undefined }, { ...timetable, queue });
  if (webhook) await putWebhook(store, name, webhook);
  const schedule = await schedules.need(name);
  if (flags.json) printJson({ format: 1, ...schedule });
  else console.log(`Created the schedule ${name}. Its next run starts at ${schedule.next_at ?? 'no time'}.`);
  console.error(`Its runs need a standing worker: passk worker --queue ${queue}`);
  if (!plan.baseline) console.error('The pushed suite has no baseline to gate against. Pin one, then push again.');
}

function timetableOf({ cron, every, timezone }: Flags): { spec: ScheduleSpec; when: string } {
  if (every) return { spec: { intervals: [{ every: timeSpan(every) }] }, when: `every ${every}` };
  if (cron) return { spec: { cronExpressions: [cron], timezone }, when: `${cron} (${timezone})` };
  throw new UsageError('Say when to run: --cron "0 3 * * *", or --every 6h.');
}
