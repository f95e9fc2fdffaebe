import type { Attachment } from '../schemas/conversation.ts';
import type { ReadBlob } from '../schemas/files.ts';
import type { ContentPart } from '../schemas/model.ts';
import { PDF } from '../util/media-type.ts';

/** A task's attachments as parts of a message. */
export function readAttachments(attachments: readonly Attachment[], readBlob: ReadBlob): Promise<ContentPart[]> {
  return Promise.all(
    attachments.map(async ({ name, media_type, blob }): Promise<ContentPart> => {
      const file = { media_type, base64: (await readBlob(blob)).toString('base64') };
      return media_type === PDF ? { type: 'document', name, ...file } : { type: 'image', ...file };
    }),
  );
}
