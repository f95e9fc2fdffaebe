import type { Command } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { Host } from '../../api/run/host.ts';
import { queueName } from '../../api/run/options.ts';
import { baselineOf } from '../../api/run/source.ts';
import type { TemporalConfig } from '../../core/local/config.ts';
import { ensureTemporal } from '../../core/local/index.ts';
import { newRunId } from '../../core/runs/manifest.ts';
import { pushSuite } from '../../core/runs/push-suite.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { nameSchema } from '../../core/schemas/pushed.ts';
import { STANDING_QUEUE } from '../../core/schemas/queues.ts';
import { loadSuite } from '../../core/suite/load.ts';
import { checkToolNames } from '../../core/suite/tool-names.ts';
import { count } from '../../core/util/text.ts';
import { valueOfType } from '../flags.ts';
import { printJson } from '../output.ts';

interface Flags {
  name?: string;
  baseline?: string;
  queue: string;
  json?: boolean;
}

export default function push(command: Command): void {
  command
    .argument('<suite>', 'A suite folder or a single task file')
    .option('--name <name>', "The name to publish it under (default: the suite's)", valueOfType(nameSchema))
    .option('--baseline <file>', "A baseline other than the suite's baseline.json")
    .option('--queue <name>', 'The queue that the printed link names', queueName, STANDING_QUEUE)
    .option('--json', 'Print the name, the link and the input as JSON')
    .action(act);
}

async function act(path: string, flags: Flags): Promise<void> {
  const loaded = await loadSuite(path);
  const { suite } = loaded;
  const { name = suite.name, queue } = flags;
  const unfit = nameSchema.safeParse(name).error?.issues[0]?.message;
  if (unfit) throw new UsageError(`"${name}" cannot name a pushed suite. ${unfit}. Give one with --name.`);
  const baseline = await baselineOf(loaded, flags.baseline);

  await using host = new Host(await connectStore());
  const [engine, temporal] = await Promise.all([host.engine(), ensureTemporal()]);
  const pushed = await pushSuite(
    host.store,
    { name, suite, blobs: loaded.blobs, baseline },
    { engine, checkTools: (specs) => checkToolNames(suite, specs, loaded) },
  );

  const input = { suite: name, ...(suite.versions.length === 0 && { models: ['PROVIDER/MODEL'] }) };
  const form = { workflowId: newRunId(name), taskQueue: queue, workflowType: 'runSuite' };
  const start_url = startUrl(temporal, form);
  if (flags.json) {
    return printJson({ format: 1, name, hash: pushed.suite, baseline: baseline !== undefined, start_url, input });
  }
  const images = new Set(Object.values(pushed.images)).size;
  console.log(
    [
      `Pushed ${name}: ${count(suite.tasks.length, 'task')}, ${count(images, 'image')}, ${baseline ? 'a' : 'no'} baseline.`,
      '',
      `Run it here:        passk run ${name}`,
      `Or start a worker:  passk worker --queue ${queue}`,
      `then open:          ${start_url ?? "your Temporal UI's start form (PASSK_TEMPORAL_UI makes this a link)"}`,
      ...(start_url ? [] : [`fill in:            task queue ${queue}, workflow type runSuite`]),
      `and paste as input: ${JSON.stringify(input)}`,
    ].join('\n'),
  );
}

function startUrl({ ui, namespace }: TemporalConfig, form: Record<string, string>): string | null {
  if (!ui) return null;
  return `${ui}/namespaces/${encodeURIComponent(namespace)}/workflows/start-workflow?${new URLSearchParams(form)}`;
}
