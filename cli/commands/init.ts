import type { Command } from 'commander';
import { initSuite } from '../../api/init/init.ts';
import { shownPath } from '../../core/suite/problems.ts';
import { shellWord } from '../../core/util/shell.ts';
import { printable } from '../../core/util/text.ts';
import { printJson } from '../output.ts';

export default function init(command: Command): void {
  command
    .argument('[dir]', 'where the suite goes', '.')
    .option('--ci', 'add GitHub workflows for pull requests and nights; in an existing suite, add only those')
    .option('--json', 'print the paths as JSON')
    .action((dir: string, options: { ci?: boolean; json?: boolean }) => {
      const { suite, written, kept } = initSuite(dir, options);
      if (options.json) return printJson({ suite, written, kept });

      const lines = [
        ...written.map((path) => `Wrote ${shownPath(path)}`),
        ...kept.map((path) => `Kept  ${shownPath(path)}`),
        '',
        `Run it:            passk run ${shellWord(dir)}`,
        `On a real model:   passk run ${shellWord(dir)} -m anthropic/claude-sonnet-5-5`,
        ...(options.ci ? ["On GitHub:         set the variable PASSK_PACKAGE to passk's git URL or package file"] : []),
      ];
      console.log(printable(lines.join('\n')));
    });
}
