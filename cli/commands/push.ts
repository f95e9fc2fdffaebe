import type { Command } from 'commander';
import { type PushOptions, publishSuite } from '../../api/push.ts';
import { nameSchema } from '../../core/schemas/pushed.ts';
import { STANDING_QUEUE } from '../../core/schemas/queues.ts';
import { count } from '../../core/util/text.ts';
import { valueOfType } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { queueName } from '../run-flags.ts';

export default function push(command: Command): void {
  command
    .argument('<suite>', 'A suite folder or a single task file')
    .option('--name <name>', "The name to publish it under (default: the suite's)", valueOfType(nameSchema))
    .option('--baseline <file>', "A baseline other than the suite's baseline.json")
    .option('--queue <name>', 'The queue that the printed link names', queueName, STANDING_QUEUE)
    .option('--json', 'Print the name, the link and the input as JSON')
    .action(act);
}

async function act(path: string, flags: PushOptions & { json?: boolean }): Promise<void> {
  const { summary, tasks, images } = await publishSuite(path, flags);
  if (flags.json) return printJson({ format: 1, ...summary });
  const { name, baseline, start_url, input } = summary;
  const { queue } = flags;
  print(
    `Pushed ${name}: ${count(tasks, 'task')}, ${count(images, 'image')}, ${baseline ? 'a' : 'no'} baseline.`,
    '',
    `Run it here:        passk run ${name}`,
    `Or start a worker:  passk worker --queue ${queue}`,
    `then open:          ${start_url ?? "your Temporal UI's start form (PASSK_TEMPORAL_UI makes this a link)"}`,
    ...(start_url ? [] : [`fill in:            task queue ${queue}, workflow type runSuite`]),
    `and paste as input: ${JSON.stringify(input)}`,
  );
}
