import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { addWorkflows } from '../../api/init/workflows.ts';
import { packagePath } from '../../core/package-path.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { CONFIG_NAMES, hasAny } from '../../core/suite/layout.ts';
import { readFolder } from '../../core/suite/pack-folder.ts';
import { shownPath } from '../../core/suite/problems.ts';
import { writeNewFiles } from '../../core/suite/write-files.ts';
import { shellWord } from '../../core/util/shell.ts';
import { printable } from '../../core/util/text.ts';

export default function init(command: Command): void {
  command
    .argument('[dir]', 'where the suite goes', '.')
    .option('--ci', 'add GitHub workflows for pull requests and nights; in an existing suite, add only those')
    .option('--json', 'print the paths as JSON')
    .action((dir: string, options: { ci?: boolean; json?: boolean }) => {
      const folder = resolve(dir);
      const holdsSuite = hasAny(folder, [...CONFIG_NAMES, 'tasks']);
      if (holdsSuite && !options.ci) {
        throw new UsageError(
          `${dir} already has a config or tasks, and passk overwrites nothing. Choose another folder.`,
        );
      }
      const starter = holdsSuite ? [] : writeStarter(folder);
      const workflows = options.ci ? addWorkflows(folder) : { written: [], kept: [] };
      const written = [...starter, ...workflows.written];
      if (options.json) return printJson({ suite: folder, written, kept: workflows.kept });

      const lines = [
        ...written.map((path) => `Wrote ${shownPath(path)}`),
        ...workflows.kept.map((path) => `Kept  ${shownPath(path)}`),
        '',
        `Run it:            passk run ${shellWord(dir)}`,
        `On a real model:   passk run ${shellWord(dir)} -m anthropic/claude-sonnet-5-5`,
        ...(options.ci ? ["On GitHub:         set the variable PASSK_PACKAGE to passk's git URL or package file"] : []),
      ];
      console.log(printable(lines.join('\n')));
    });
}

function writeStarter(folder: string): string[] {
  const entries = readFolder(packagePath('examples/starter'), (path) => (path === 'results' ? 'leave_out' : 'keep'));
  writeNewFiles(folder, entries);
  return entries.filter(({ type }) => type === 'file').map(({ path }) => join(folder, path));
}
