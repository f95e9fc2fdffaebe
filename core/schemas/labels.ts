import { z } from 'zod';
import { MAX_NOTE_LENGTH, NOTE_TOO_LONG } from './note-length.ts';

/** A reviewer's grade of one trial by its rubric. The fields are columns of a labels file. */
export const trialLabelSchema = z.object({
  task_id: z.string(),
  version: z.string(),
  trial: z.int().min(0),
  label: z.enum(['pass', 'fail']),
  note: z.string().max(MAX_NOTE_LENGTH, NOTE_TOO_LONG),
});
export type TrialLabel = z.infer<typeof trialLabelSchema>;

export const labelsSchema = z.object({ format: z.literal(1), labels: z.array(trialLabelSchema) });

export type LabelledTrial = Pick<TrialLabel, 'task_id' | 'version' | 'trial'>;

export const trialKeyOf = ({ task_id, version, trial }: LabelledTrial): string =>
  JSON.stringify([task_id, version, trial]);
