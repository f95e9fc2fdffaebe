import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { type Attachment, type HistoryMessage, historyMessageSchema } from '../schemas/conversation.ts';
import { UsageError } from '../schemas/errors.ts';
import { MAX_IMAGE_MB, mediaTypeOf, PDF } from '../util/media-type.ts';
import { conform } from './conform.ts';
import { itemsOf } from './document.ts';
import { MEGABYTE } from './read-text.ts';
import type { SuiteFolder } from './suite-folder.ts';
import { documentsIn } from './task-data.ts';

/** In base64, a task's attachments then fit the 32 MB that providers and the gateway allow for a request. */
const MAX_TASK_MB = 20;
const MAX_ATTACHMENTS = 100;
/** A suite's files are held in memory until the run has stored them. */
const MAX_SUITE_MB = 1024;

/** A history is given in place, or as the path of a file of messages. */
export function readHistory(folder: SuiteFolder, written: string | HistoryMessage[]): HistoryMessage[] | undefined {
  const messages =
    typeof written === 'string'
      ? folder.once(`history ${written}`, () =>
          documentsIn(folder, written)
            .flatMap(itemsOf)
            .flatMap((message) => conform(historyMessageSchema, message, folder.problems) ?? []),
        )
      : written;
  if (messages.some(({ role }, index) => role === 'system' && index > 0 && messages[index - 1]?.role !== 'system')) {
    throw new UsageError('A system message must come before the others. Move it to the start.');
  }
  return messages.length > 0 ? messages : undefined;
}

export function freezeAttachments(folder: SuiteFolder, written: string[]): Attachment[] | undefined {
  if (written.length > MAX_ATTACHMENTS) throw new UsageError(`A task has at most ${MAX_ATTACHMENTS} attachments.`);
  const files = written.map((path) => ({ path, stats: statSync(folder.resolve(path)) }));
  const other = files.find(({ stats }) => !stats.isFile());
  if (other) throw new UsageError(`"${other.path}" is not a file. List each attachment.`);
  if (files.reduce((sum, { stats }) => sum + stats.size, 0) > MAX_TASK_MB * MEGABYTE) {
    throw new UsageError(`A task's attachments hold at most ${MAX_TASK_MB} MB together. Shrink them, or use files.`);
  }
  const attachments = files.map(({ path, stats }) =>
    folder.once(`attachment ${path}`, () => freezeAttachment(folder, path, stats.size)),
  );
  return attachments.length > 0 ? attachments : undefined;
}

function freezeAttachment(folder: SuiteFolder, path: string, size: number): Attachment {
  const total = folder.once('attachments', () => ({ bytes: 0 }));
  total.bytes += size;
  if (total.bytes > MAX_SUITE_MB * MEGABYTE) {
    throw new UsageError(`A suite's attachments hold at most ${MAX_SUITE_MB} MB together. Split the suite.`);
  }
  const data = readFileSync(folder.resolve(path));
  const media_type = mediaTypeOf(data);
  if (!media_type) {
    throw new UsageError(`"${path}" is not a PNG, JPEG, GIF, WebP or PDF file. Give the agent other files with files.`);
  }
  if (media_type !== PDF && size > MAX_IMAGE_MB * MEGABYTE) {
    throw new UsageError(`"${path}" is over ${MAX_IMAGE_MB} MB, the limit for an image. Scale it down.`);
  }
  return { name: basename(path), media_type, blob: folder.addBlob(data) };
}
