import { isUtf8 } from 'node:buffer';
import type { OpenBlob } from '../../core/schemas/files.ts';
import type { Task } from '../../core/schemas/task.ts';
import type { ChangedFile } from '../../core/schemas/trace.ts';
import { unpackFiles } from '../../core/util/archive.ts';
import { printable } from '../../core/util/text.ts';
import type { FileChange } from '../api.ts';
import { imageUrlOf } from './images.ts';

const MAX_FILE_BYTES = 256 * 1024;
const MAX_READ_BYTES = 2 ** 20;
/** For the traces of release 0.1.0. */
const BEFORE_SETUP = "The difference is from the task's `files`, so it includes whatever `setup` did to this file.";

interface Content {
  data: Buffer;
  executable?: boolean;
}

/** Each changed file, with its earlier text where the task's `files` or its `setup` supplied it. */
export async function fileChanges(task: Task, changed: ChangedFile[], openBlob: OpenBlob): Promise<FileChange[]> {
  const given = await givenContents(task, changed, openBlob);
  return changed.map((file) => {
    const old = earlierContentOf(file, given.get(file.path));
    const now = file.base64 === null ? undefined : { ...file, data: Buffer.from(file.base64, 'base64') };
    const before = file.change === 'added' ? '' : textIn(old);
    const after = file.change === 'deleted' ? '' : textIn(now);
    const image = imageUrlOf(now?.data);
    const remarks = [
      ...(image ? [] : whyNoDiff(file, before, after)),
      ...modeChange(file, given.get(file.path)),
      ...(old && now ? unseenChanges(old, now, before !== null && after !== null) : []),
      ...(old && task.sandbox.setup && file.was_executable === undefined ? [BEFORE_SETUP] : []),
    ];
    return { path: printable(file.path), change: file.change, bytes: file.bytes, before, after, image, remarks };
  });
}

/** The task's own files at the paths that were modified or deleted. Those too large for a trace to keep are left out. */
async function givenContents(task: Task, changed: ChangedFile[], openBlob: OpenBlob): Promise<Map<string, Content>> {
  const needed = new Set(changed.filter(({ change }) => change !== 'added').map(({ path }) => path));
  if (needed.size === 0 || !task.files) return new Map();
  const wants = (path: string, bytes: number): boolean => {
    if (bytes > MAX_READ_BYTES) needed.delete(path);
    return needed.has(path);
  };
  const entries = await unpackFiles(task.files, openBlob, wants);
  return new Map(
    entries.flatMap((entry) => (entry.type === 'file' && needed.has(entry.path) ? [[entry.path, entry] as const] : [])),
  );
}

function earlierContentOf({ earlier_base64 }: ChangedFile, given: Content | undefined): Content | undefined {
  if (earlier_base64 === undefined) return given;
  return earlier_base64 === null ? undefined : { data: Buffer.from(earlier_base64, 'base64') };
}

function modeChange({ executable, was_executable }: ChangedFile, given: Content | undefined): string[] {
  const was = was_executable ?? given?.executable;
  if (was === undefined || executable === undefined || was === executable) return [];
  return [executable ? 'It was made executable.' : 'It is no longer executable.'];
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
  return [
    oldEnds && newEnds && oldEnds !== newEnds && `Line ends changed from ${oldEnds} to ${newEnds}.`,
    old.data.equals(now.data) && 'Its content is as it was.',
  ].filter((remark) => typeof remark === 'string');
}

function lineEndsOf(text: string): string | undefined {
  const [crlf, lf] = [text.includes('\r\n'), /(?<!\r)\n/.test(text)];
  if (crlf) return lf ? 'a mix of LF and CRLF' : 'CRLF';
  return lf ? 'LF' : undefined;
}
