import { type Command, Option } from 'commander';
import { readTrial } from '../../api/results.ts';
import { toAtif } from '../../core/report/render/atif.ts';
import { traceText } from '../../core/report/render/trace-text.ts';
import { addTrialArguments } from '../flags.ts';
import { printJson } from '../output.ts';

interface Options {
  trial: number;
  full: boolean;
  json?: boolean;
  atif?: boolean;
}

export default function trace(command: Command): void {
  addTrialArguments(command)
    .option('--full', 'Do not shorten long texts', false)
    .option('--json', 'Print the whole trace as JSON, with its result')
    .addOption(new Option('--atif', 'Print the trace as an ATIF trajectory').conflicts('json'))
    .action(async (reference: string, taskId: string, options: Options) => {
      const { result, ...trace } = await readTrial(reference, taskId, options.trial);
      if (options.atif) printJson(toAtif(trace, result));
      else if (options.json) printJson({ ...trace, result });
      else process.stdout.write(traceText(trace, result, options));
    });
}
