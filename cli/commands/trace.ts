import { type Command, Option } from 'commander';
import { connectStore } from '../../api/open-store.ts';
import { addTrialArguments, resolveTrial } from '../../api/run-reference.ts';
import { toAtif } from '../../core/report/render/atif.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { traceText } from '../../core/report/render/trace-text.ts';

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
      const { trace, entry } = await resolveTrial(await connectStore(), reference, taskId, options.trial);
      if (options.atif) printJson(toAtif(trace, entry.result));
      else if (options.json) printJson({ ...trace, result: entry.result });
      else process.stdout.write(traceText(trace, entry.result, options));
    });
}
