import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { type Imported, type ImportedTask, type ImportTasksOptions, importTasks } from '../../api/import-tasks.ts';
import { shellWord } from '../../core/util/shell.ts';
import { count } from '../../core/util/text.ts';
import { EXIT } from '../exit-status.ts';
import { print, printJson } from '../output.ts';

export default function importCommand(command: Command): void {
  command
    .argument('<path>', 'a promptfoo config, a Harbor task or a folder of them, or SWE-bench instances as JSONL')
    .requiredOption('--out <suite>', 'the suite to write or add to')
    .option('--reward-key <key>', 'the key of reward.json that decides a trial', rewardKey)
    .option('--assume-offline', 'record no downloads, even for tests that seem to make some')
    .option('--partial', 'import promptfoo tests without the assertions that cannot be carried over')
    .option('--json', "print each task's outcome as JSON")
    .action((path: string, options: ImportTasksOptions & { json?: boolean }) => {
      const imported = importTasks(path, options);
      const outcomes = imported.tasks;
      if (options.json) printJson({ suite: resolve(options.out), ...imported });
      else print(describe(imported, options.out));

      const refused = outcomes.filter(({ status }) => status === 'refused').length;
      if (refused > 0) process.exitCode = refused === outcomes.length ? EXIT.usage : EXIT.incomplete;
    });
}

function rewardKey(value: string): string {
  if (/^[\w.-]+$/.test(value)) return value;
  throw new InvalidArgumentError('A key has letters, digits, dots, dashes and underscores.');
}

function describe({ source, tasks: outcomes, notes }: Imported, suite: string): string {
  const total = (status: ImportedTask['status']): number =>
    outcomes.filter((outcome) => outcome.status === status).length;
  const lines = outcomes.flatMap(({ task_id, status, messages }) => [
    `${status.padEnd(8)}  ${task_id}`,
    ...messages.map((message) => message.replace(/^/gm, ' '.repeat(12))),
  ]);
  lines.push(
    ...notes.map((note) => `${'note'.padEnd(8)}  ${note}`),
    '',
    `${count(total('imported'), 'task')} imported, ${total('refused')} refused, ${total('kept')} already there.`,
  );
  if (total('imported') > 0) {
    lines.push(
      source === 'promptfoo'
        ? `Run it: passk run ${shellWord(suite)}`
        : `Here agents have no network. Prove the tasks: passk validate ${shellWord(suite)} --run`,
    );
  }
  return lines.join('\n');
}
