import { existsSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { type ConvertedTask, filesOf, taskFileOf } from '../core/importers/converted-task.ts';
import { convertTask } from '../core/importers/harbor/convert.ts';
import { findHarborTasks, type ImportOptions, readHarborTask } from '../core/importers/harbor/harbor-task.ts';
import { notesOf, refusalsOf } from '../core/importers/harbor/review.ts';
import { convertConfig, findPromptfooConfig, type PromptfooOptions } from '../core/importers/promptfoo/convert.ts';
import { convertInstance, readInstances } from '../core/importers/swe-bench/convert.ts';
import { UsageError } from '../core/schemas/errors.ts';
import { isFolder, listTaskFiles } from '../core/suite/layout.ts';
import { readText } from '../core/suite/read-text.ts';
import { isTaken, writeNewFiles } from '../core/suite/write-files.ts';
import { countEach } from '../core/util/groups.ts';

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
  source: 'harbor' | 'promptfoo' | 'swe-bench';
  tasks: ImportedTask[];
  /** What is not carried over, apart from the tasks. */
  notes: string[];
}

/** Converts a promptfoo config, a file of SWE-bench instances, or the Harbor tasks in a folder, into a suite. */
export function importTasks(path: string, options: ImportTasksOptions): Imported {
  if (!isFolder(join(options.out, 'tasks')) && listTaskFiles(options.out).length > 0) {
    throw new UsageError(
      `${options.out} has task files outside tasks/, which a new tasks/ would hide. Move them there.`,
    );
  }
  if (holdsInstances(path)) return importSweBench(path, options);
  const config = findPromptfooConfig(path);
  if (config) return importPromptfoo(config, options);
  const folders = findHarborTasks(resolve(path));
  if (folders.length === 0) {
    throw new UsageError(`${path} holds no Harbor task and no promptfooconfig.yaml: no folder there has a task.toml.`);
  }
  const tasks = [...taskIdsOf(folders, resolve(path))].map(([taskId, folder]) =>
    importTask(taskId, options, () => convertHarbor(taskId, folder, options)),
  );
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

/** A promptfoo config may be JSON too. */
function holdsInstances(path: string): boolean {
  return (
    /\.jsonl$/i.test(path) || (/\.json$/i.test(path) && existsSync(path) && readText(path).includes('"instance_id"'))
  );
}

function importSweBench(file: string, options: ImportTasksOptions): Imported {
  const tasks = readInstances(file).map(([id, row]) =>
    importTask(plain(id), options, () => convertInstance(plain(id), row)),
  );
  return { source: 'swe-bench', tasks, notes: [] };
}

/** A name that can be a file's. */
function plain(name: string): string {
  return name.replace(/[^\p{L}\p{N}_.-]+/gu, '-').replace(/^\./, '-');
}

/** Each task's folder by its id: the folder's name, or its whole path where two share a name. */
function taskIdsOf(folders: string[], root: string): Map<string, string> {
  const uses = countEach(folders.map((folder) => plain(basename(folder))));
  const byId = new Map<string, string>();
  for (const folder of folders) {
    const name = plain(basename(folder));
    const taskId = uses.get(name) === 1 ? name : plain(relative(root, folder));
    if (byId.has(taskId)) throw new UsageError(`${folder} and ${byId.get(taskId)} would share an id. Rename one.`);
    byId.set(taskId, folder);
  }
  return byId;
}

/** A task with the notes on it, or every reason why it is refused. */
type Conversion = (ConvertedTask & { notes?: string[] }) | string[];

function convertHarbor(taskId: string, folder: string, options: ImportOptions): Conversion {
  const task = readHarborTask(folder);
  const refusals = refusalsOf(task);
  return refusals.length > 0 ? refusals : { ...convertTask(taskId, task, options), notes: notesOf(task, options) };
}

function importTask(taskId: string, { out }: ImportTasksOptions, convert: () => Conversion): ImportedTask {
  if (isTaken(join(out, taskFileOf(taskId)))) return { task_id: taskId, status: 'kept', messages: [] };
  try {
    const converted = convert();
    if (Array.isArray(converted)) return { task_id: taskId, status: 'refused', messages: converted };
    writeNewFiles(out, filesOf(taskId, converted));
    return { task_id: taskId, status: 'imported', messages: converted.notes ?? [] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { task_id: taskId, status: 'refused', messages: [error.message] };
  }
}
