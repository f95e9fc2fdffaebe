import type { Command } from 'commander';
import { initSuite } from '../../api/init/init.ts';
import { shownPath } from '../../core/suite/problems.ts';
import { shellWord } from '../../core/util/shell.ts';
import { print, printJson } from '../output.ts';

export default function init(command: Command): void {
  command
    .argument('[dir]', "where the suite goes; given the top of an agent's project, it goes in evals/ there", '.')
    .option('--ci', 'add GitHub workflows for pull requests and nights; in an existing suite, add only those')
    .option('--starter', "write the starter suite, even in an agent's repository")
    .option('--json', 'print the paths as JSON')
    .action((dir: string, options: { ci?: boolean; starter?: boolean; json?: boolean }) => {
      const { suite, guessed_from, written, kept } = initSuite(dir, options);
      if (options.json) return printJson({ suite, guessed_from, written, kept });

      const run = `passk run ${shellWord(shownPath(suite))}`;
      const lines = [
        ...written.map((path) => `Wrote ${shownPath(path)}`),
        ...kept.map((path) => `Kept  ${shownPath(path)}`),
        '',
        ...(guessed_from.length > 0
          ? [`Check config.yaml: it is guessed from ${guessed_from.join(' and ')}`, `Then run it:       ${run}`]
          : [`Run it:            ${run}`, `On a real model:   ${run} -m anthropic/claude-sonnet-5-5`]),
        ...(options.ci ? ["On GitHub:         set the variable PASSK_PACKAGE to passk's git URL or package file"] : []),
      ];
      print(...lines);
    });
}
