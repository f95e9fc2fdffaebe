import { basename, join, relative, resolve } from 'node:path';
import { convertTask, taskFileOf } from '../core/importers/harbor/convert.ts';
import { findHarborTasks, readHarborTask } from '../core/importers/harbor/harbor-task.ts';
import { type ImportOptions, notesOf, refusalsOf } from '../core/importers/harbor/review.ts';
import { convertConfig, findPromptfooConfig, type PromptfooOptions } from '../core/importers/promptfoo/convert.ts';
import { UsageError } from '../core/schemas/errors.ts';
import { isFolder, listTaskFiles } from '../core/suite/layout.ts';
import { isTaken, writeNewFiles } from '../core/suite/write-files.ts';

export interface ImportTasksOptions extends ImportOptions, PromptfooOptions {
  /** The suite to write or add to. */
  out: string;
}

export interface ImportedTask {
  task_id: string;
  /** `kept`: the suite already has a task file of this name. */
  status: 'imported' | 'kept' | 'refused';
  /** Why it was refused, or what to look at now that it is imported. */
  messages: string[];
}

export interface Imported {
  source: 'harbor' | 'promptfoo';
  tasks: ImportedTask[];
  /** What is not carried over, apart from the tasks. */
  notes: string[];
}

/** Converts a promptfoo config, or the Harbor tasks in a folder, into a suite. */
export function importTasks(path: string, options: ImportTasksOptions): Imported {
  if (!isFolder(join(options.out, 'tasks')) && listTaskFiles(options.out).length > 0) {
    throw new UsageError(
      `${options.out} has task files outside tasks/, which a new tasks/ would hide. Move them there.`,
    );
  }
  const config = findPromptfooConfig(path);
  if (config) return importPromptfoo(config, options);
  const folders = findHarborTasks(resolve(path));
  if (folders.length === 0) {
    throw new UsageError(`${path} holds no Harbor task and no promptfooconfig.yaml: no folder there has a task.toml.`);
  }
  const tasks = [...taskIdsOf(folders, resolve(path))].map(([taskId, folder]) => importTask(taskId, folder, options));
  return { source: 'harbor', tasks, notes: [] };
}

function importPromptfoo(config: string, options: ImportTasksOptions): Imported {
  const { files, tasks, notes } = convertConfig(config, options);
  writeNewFiles(options.out, files);
  return {
    source: 'promptfoo',
    tasks: tasks.map(({ task_id, task, messages }) => ({ task_id, status: task ? 'imported' : 'refused', messages })),
    notes,
  };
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

function importTask(taskId: string, folder: string, options: ImportTasksOptions): ImportedTask {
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
