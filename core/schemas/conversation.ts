import { z } from 'zod';
import { blobSchema } from './files.ts';

export const historyMessageSchema = z.strictObject({
  role: z.enum(['system', 'user', 'assistant']),
  content: z.string().min(1),
});
export type HistoryMessage = z.infer<typeof historyMessageSchema>;

/** What was said before a task's prompt. */
export const historySchema = z.array(historyMessageSchema);

/** An image or a PDF that comes with a task's prompt. */
export const attachmentSchema = z.strictObject({ name: z.string(), media_type: z.string(), blob: blobSchema });
export type Attachment = z.infer<typeof attachmentSchema>;
