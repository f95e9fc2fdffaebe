import { isUtf8 } from 'node:buffer';
import type { ReadBlob } from '../../core/schemas/files.ts';
import type { Task } from '../../core/schemas/task.ts';
import type { ChangedFile } from '../../core/schemas/trace.ts';
import { unpackFiles } from '../../core/util/archive.ts';
import { printable } from '../../core/util/text.ts';
import type { FileChange } from '../api.ts';

const MAX_FILE_BYTES = 256 * 1024;

/** Each changed file, with its earlier text where the task's own `files` supplied it. */
export async function fileChanges(task: Task, changed: ChangedFile[], readBlob: ReadBlob): Promise<FileChange[]> {
  const needsEarlier = changed.some(({ change }) => change !== 'added');
  const given = needsEarlier && task.files ? await unpackFiles(task.files, readBlob) : [];
  const earlier = new Map(given.flatMap((entry) => (entry.type === 'file' ? [[entry.path, entry.data] as const] : [])));
  return changed.map((file) => {
    const before = file.change === 'added' ? '' : textIn(earlier.get(file.path));
    const after =
      file.change === 'deleted' ? '' : textIn(file.base64 === null ? undefined : Buffer.from(file.base64, 'base64'));
    const { change, bytes } = file;
    return { path: printable(file.path), change, bytes, before, after, remark: remarkOn(file, before, after) };
  });
}

function textIn(data: Buffer | undefined): string | null {
  return data && data.length <= MAX_FILE_BYTES && isUtf8(data) && !data.includes(0) ? printable(String(data)) : null;
}

function remarkOn(file: ChangedFile, before: string | null, after: string | null): string | null {
  if (file.link !== undefined) return `A symbolic link to ${printable(file.link)}`;
  if (after !== null) return before === null ? 'Its earlier text is not known.' : null;
  if (file.base64 === null) return 'Too large for the trace to keep.';
  return `${file.bytes > MAX_FILE_BYTES ? 'Too large to show' : 'Not text'}. \`passk trace --json\` has its bytes.`;
}
