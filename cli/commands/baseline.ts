import type { Command } from 'commander';
import { pinBaseline } from '../../api/baseline.ts';
import { BASELINE_FILE } from '../../core/report/baseline-file.ts';
import { oneLine } from '../../core/report/render/screen.ts';
import { trialsInWords } from '../../core/report/words.ts';
import { count } from '../../core/util/text.ts';
import { print, printJson } from '../output.ts';

interface Options {
  suite: string;
  force?: boolean;
  json?: boolean;
}

export default function baseline(command: Command): void {
  command
    .command('pin')
    .description(`Write ${BASELINE_FILE} in a suite, for later runs to be held to`)
    .argument('<runs...>', 'RUN or RUN:VERSION. Several runs of the same version and tasks are pooled')
    .requiredOption('--suite <suite>', "The suite's folder")
    .option('--force', 'Pin the scored trials of an incomplete run')
    .option('--json', 'Print what was pinned as JSON')
    .action(pin);
}

async function pin(references: [string, ...string[]], options: Options): Promise<void> {
  const { file, baseline, trials } = await pinBaseline(references, options);
  const { run_id, version, pooled, tasks, summary } = baseline;
  if (options.json) return printJson({ file, run_id, version, pooled, tasks: tasks.length, summary });
  const size = `${count(tasks.length, 'task')}, ${trialsInWords({ trials })}`;
  print(oneLine(`Pinned ${run_id}:${version}${pooled ? ` with ${pooled.join(', ')}` : ''} (${size}).`));
  print(oneLine(`Commit ${file}: later runs of the suite are held to it.`));
}
