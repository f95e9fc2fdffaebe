import { type Command, InvalidArgumentError, Option } from 'commander';
import { queueNameSchema } from '../api/run/options.ts';
import { DEFAULT_TRIALS } from '../core/runs/manifest.ts';
import { DEFAULT_SETTINGS, MAX_CONCURRENCY } from '../core/schemas/run.ts';
import { versionModelSchema } from '../core/schemas/suite.ts';
import { list, listOf, valueOfType, wholeNumber } from './flags.ts';

export interface ExecutionFlags {
  concurrency?: number;
  retries?: number;
  budget?: number;
  queue?: string;
  detach?: boolean;
}

/** The flags that `run`, `resume` and `retry` share. */
export function addExecutionOptions(command: Command): Command {
  const { concurrency, retries } = DEFAULT_SETTINGS;
  return command
    .option(
      '-j, --concurrency <n>',
      `Trials in flight, over all workers (at first ${concurrency}, and more where memory allows)`,
      wholeNumber(1, MAX_CONCURRENCY),
    )
    .option('--budget <usd>', 'Spending cap of the whole run', dollars)
    .option('--retries <n>', `Further tries after an infrastructure fault (at first ${retries})`, wholeNumber(0, 20))
    .option('--queue <name>', 'Leave the trials to the standing workers of this queue', queueName)
    .addOption(
      new Option('--detach', 'Return at once, while the run goes on').conflicts(['junit', 'markdown', 'html']),
    );
}

export interface ChoiceFlags {
  versions?: string[];
  model?: string[];
  trials?: number;
  sample?: number;
  seed?: number;
  decide?: boolean;
}

/** The flags that `run` and `schedule create` share. */
export function addChoiceOptions(command: Command): Command {
  const trials = `Trials of each task (default: the task's, the suite's, or ${DEFAULT_TRIALS})`;
  return command
    .option('--versions <names>', 'Only these versions, separated by commas', list)
    .option(
      '-m, --model <provider/model>',
      'Run the first version, or each of --versions, once with each such model',
      listOf(versionModelSchema),
    )
    .option('-k, --trials <n>', trials, wholeNumber(1))
    .option('--decide', "Run in rounds, and stop once the gate's verdict is known. -k is the most for a task")
    .option('--sample <n>', 'This many tasks, stratified by difficulty', wholeNumber(1))
    .option('--seed <n>', 'Decides the sample and the order of tasks (default: 0)', wholeNumber(0));
}

export function dollars(value: string): number {
  const amount = /^\$?[\d.]+(e-?\d+)?$/.test(value) ? Number(value.replace('$', '')) : Number.NaN;
  if (amount > 0 && Number.isFinite(amount)) return amount;
  throw new InvalidArgumentError('Give an amount of US dollars above 0, such as 2.50.');
}

export const queueName = valueOfType(queueNameSchema);
