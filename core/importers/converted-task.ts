import { dump } from 'js-yaml';
import type { FileEntry } from '../schemas/files.ts';
import type { WrittenTask } from '../suite/schemas.ts';
import { textFile } from '../suite/write-files.ts';

/** A task of another format as a passk task, with the files that it names, relative to the suite. */
export interface ConvertedTask {
  task: WrittenTask;
  files: FileEntry[];
}

export function taskFileOf(taskId: string): string {
  return `tasks/${taskId}.yaml`;
}

export function filesOf(taskId: string, { task, files }: ConvertedTask): FileEntry[] {
  return [...files, textFile(taskFileOf(taskId), dump(task, { skipInvalid: true, lineWidth: -1 }))];
}

export function under(folder: string, entries: FileEntry[]): FileEntry[] {
  return entries.map((entry) => ({ ...entry, path: `${folder}/${entry.path}` }));
}
