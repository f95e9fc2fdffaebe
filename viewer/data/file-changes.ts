import { isUtf8 } from 'node:buffer';
import type { ReadBlob } from '../../core/schemas/files.ts';
import type { Task } from '../../core/schemas/task.ts';
import type { ChangedFile } from '../../core/schemas/trace.ts';
import { unpackFiles } from '../../core/util/archive.ts';
import { printable } from '../../core/util/text.ts';
import type { FileChange } from '../api.ts';
import { imageUrlOf } from './images.ts';

const MAX_FILE_BYTES = 256 * 1024;
const BEFORE_SETUP = "The difference is from the task's `files`, so it includes whatever `setup` did to this file.";

interface Content {
  data: Buffer;
  executable?: boolean;
}

/** Each changed file, with its earlier text where the task's own `files` supplied it. */
export async function fileChanges(task: Task, changed: ChangedFile[], readBlob: ReadBlob): Promise<FileChange[]> {
  const needsEarlier = changed.some(({ change }) => change !== 'added');
  const given = needsEarlier && task.files ? await unpackFiles(task.files, readBlob) : [];
  const earlier = new Map(given.flatMap((entry) => (entry.type === 'file' ? [[entry.path, entry] as const] : [])));
  return changed.map((file) => {
    const old = file.change === 'added' ? undefined : earlier.get(file.path);
    const now = file.base64 === null ? undefined : { ...file, data: Buffer.from(file.base64, 'base64') };
    const before = file.change === 'added' ? '' : textIn(old);
    const after = file.change === 'deleted' ? '' : textIn(now);
    const image = imageUrlOf(now?.data);
    const remarks = [
      ...(image ? [] : whyNoDiff(file, before, after)),
      ...(old && now ? unseenChanges(old, now, before !== null && after !== null) : []),
      ...(old && task.sandbox.setup ? [BEFORE_SETUP] : []),
    ];
    return { path: printable(file.path), change: file.change, bytes: file.bytes, before, after, image, remarks };
  });
}

/** Line ends are made alike, so that a diff shows the edits among them. */
function textIn(content: Content | undefined): string | null {
  const data = content?.data;
  return data && data.length <= MAX_FILE_BYTES && isUtf8(data) && !data.includes(0) ? printable(String(data)) : null;
}

function whyNoDiff(file: ChangedFile, before: string | null, after: string | null): string[] {
  if (file.link !== undefined) return [`A symbolic link to ${printable(file.link)}`];
  if (after !== null) return before === null ? ['Its earlier text is not known.'] : [];
  if (file.base64 === null) return ['Too large for the trace to keep.'];
  return [`${file.bytes > MAX_FILE_BYTES ? 'Too large to show' : 'Not text'}. \`passk trace --json\` has its bytes.`];
}

function unseenChanges(old: Content, now: Content, isText: boolean): string[] {
  const [oldEnds, newEnds] = [old, now].map(({ data }) => (isText ? lineEndsOf(String(data)) : undefined));
  const modeChanged = old.executable !== undefined && now.executable !== undefined && old.executable !== now.executable;
  return [
    oldEnds && newEnds && oldEnds !== newEnds && `Line ends changed from ${oldEnds} to ${newEnds}.`,
    modeChanged && (now.executable ? 'It was made executable.' : 'It is no longer executable.'),
    old.data.equals(now.data) && 'Its content is as it was.',
  ].filter((remark) => typeof remark === 'string');
}

function lineEndsOf(text: string): string | undefined {
  const [crlf, lf] = [text.includes('\r\n'), /(?<!\r)\n/.test(text)];
  if (crlf) return lf ? 'a mix of LF and CRLF' : 'CRLF';
  return lf ? 'LF' : undefined;
}
