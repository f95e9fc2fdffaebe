import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { defineCreate } from '../../api/schedule/create.ts';
import { type Schedule, Schedules } from '../../api/schedule/schedules.ts';
import { ensureTemporal } from '../../core/local/index.ts';
import { paragraphs, tableLines } from '../../core/report/render/screen.ts';
import { keys } from '../../core/store/keys.ts';
import { printJson } from '../output.ts';

/** Gives the sentence that says what came of it. */
type Action = (schedules: Schedules, schedule: Schedule) => Promise<string>;

export default function schedule(command: Command): void {
  defineCreate(command.command('create').description('Run a pushed suite on a timetable'));
  command.command('list').description('List schedules').option('--json', 'Print one JSON array').action(list);
  defineAction(command.command('trigger').description('Start a run of a schedule now'), trigger);
  defineAction(command.command('delete').description('Delete a schedule. Its runs stay'), remove);
}

function defineAction(command: Command, action: Action): void {
  command
    .argument('<name>', "The schedule's name")
    .option('--json', 'Print the schedule as JSON')
    .action(async (name: string, { json }: { json?: boolean }) => {
      await using schedules = new Schedules(await ensureTemporal());
      const found = await schedules.need(name);
      const outcome = await action(schedules, found);
      if (json) printJson({ format: 1, ...found });
      else console.log(outcome);
    });
}

const trigger: Action = async (schedules, found) => {
  await schedules.trigger(found);
  return `Triggered ${found.name}. \`passk runs\` lists the run once a worker of the queue ${found.queue} has it.`;
};

const remove: Action = async (schedules, found) => {
  if (found.webhook) await (await connectStore()).objects.remove([keys.webhook(found.name)]);
  await schedules.delete(found);
  return `Deleted the schedule ${found.name}.`;
};

async function list({ json }: { json?: boolean }): Promise<void> {
  await using schedules = new Schedules(await ensureTemporal());
  const found = await schedules.list();
  if (json) return printJson(found);
  if (found.length === 0) return console.log('No schedules yet. Make one with `passk schedule create`.');
  const minute = (time: string | null): string => time?.slice(0, 16).replace('T', ' ') ?? 'never';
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
