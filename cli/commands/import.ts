import { basename, join, relative, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { convertTask, taskFileOf } from '../../core/importers/harbor/convert.ts';
import { findHarborTasks, readHarborTask } from '../../core/importers/harbor/harbor-task.ts';
import { type ImportOptions, notesOf, refusalsOf } from '../../core/importers/harbor/review.ts';
import { printJson } from '../../core/report/render/screen.ts';
import { UsageError } from '../../core/schemas/errors.ts';
import { isFolder, listTaskFiles } from '../../core/suite/layout.ts';
import { isTaken, writeNewFiles } from '../../core/suite/write-files.ts';
import { shellWord } from '../../core/util/shell.ts';
import { count, printable } from '../../core/util/text.ts';
import { EXIT } from '../exit-status.ts';

interface Options extends ImportOptions {
  out: string;
  json?: boolean;
}

interface Outcome {
  task_id: string;
  /** `kept`: the suite already has a task file of this name. */
  status: 'imported' | 'kept' | 'refused';
  /** Why it was refused, or what to look at now that it is imported. */
  messages: string[];
}

export default function importTasks(command: Command): void {
  command
    .argument('<dir>', 'a Harbor task, or a folder of them')
    .requiredOption('--out <suite>', 'the suite to write or add to')
    .option('--reward-key <key>', 'the key of reward.json that decides a trial', rewardKey)
    .option('--assume-offline', 'also import tasks whose tests seem to download something')
    .option('--json', "print each task's outcome as JSON")
    .action((dir: string, options: Options) => {
      const folders = findHarborTasks(resolve(dir));
      if (folders.length === 0) throw new UsageError(`${dir} holds no Harbor task: no folder there has a task.toml.`);
      if (!isFolder(join(options.out, 'tasks')) && listTaskFiles(options.out).length > 0) {
        throw new UsageError(
          `${options.out} has task files outside tasks/, which a new tasks/ would hide. Move them there.`,
        );
      }
      const outcomes = [...taskIdsOf(folders, resolve(dir))].map(([taskId, folder]) =>
        importTask(taskId, folder, options),
      );
      if (options.json) printJson({ suite: resolve(options.out), tasks: outcomes });
      else console.log(printable(describe(outcomes, options.out)));

      const refused = outcomes.filter(({ status }) => status === 'refused').length;
      if (refused > 0) process.exitCode = refused === outcomes.length ? EXIT.usage : EXIT.incomplete;
    });
}

function rewardKey(value: string): string {
  if (/^[\w.-]+$/.test(value)) return value;
  throw new InvalidArgumentError('A key has letters, digits, dots, dashes and underscores.');
}

/** Each task's folder by its id: the folder's name, or its whole path where two share a name. */
function taskIdsOf(folders: string[], root: string): Map<string, string> {
  const plain = (name: string): string => name.replace(/[^\p{L}\p{N}_.-]+/gu, '-').replace(/^\./, '-');
  const uses = new Map<string, number>();
  for (const name of folders.map((folder) => plain(basename(folder)))) uses.set(name, (uses.get(name) ?? 0) + 1);
  const byId = new Map<string, string>();
  for (const folder of folders) {
    const name = plain(basename(folder));
    const taskId = uses.get(name) === 1 ? name : plain(relative(root, folder));
    if (byId.has(taskId)) throw new UsageError(`${folder} and ${byId.get(taskId)} would share an id. Rename one.`);
    byId.set(taskId, folder);
  }
  return byId;
}

function importTask(taskId: string, folder: string, options: Options): Outcome {
  if (isTaken(join(options.out, taskFileOf(taskId)))) return { task_id: taskId, status: 'kept', messages: [] };
  try {
    const task = readHarborTask(folder);
    const refusals = refusalsOf(task, options);
    if (refusals.length > 0) return { task_id: taskId, status: 'refused', messages: refusals };
    writeNewFiles(options.out, convertTask(taskId, task, options));
    return { task_id: taskId, status: 'imported', messages: notesOf(task) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { task_id: taskId, status: 'refused', messages: [error.message] };
  }
}

function describe(outcomes: Outcome[], suite: string): string {
  const total = (status: Outcome['status']): number => outcomes.filter((outcome) => outcome.status === status).length;
  const lines = outcomes.flatMap(({ task_id, status, messages }) => [
    `${status.padEnd(8)}  ${task_id}`,
    ...messages.map((message) => message.replace(/^/gm, ' '.repeat(12))),
  ]);
  lines.push(
    '',
    `${count(total('imported'), 'task')} imported, ${total('refused')} refused, ${total('kept')} already there.`,
  );
  if (total('imported') > 0) {
    lines.push(
      `Here agents and tests have no network and are not root. Prove the tasks: passk validate ${shellWord(suite)} --run`,
    );
  }
  return lines.join('\n');
}
