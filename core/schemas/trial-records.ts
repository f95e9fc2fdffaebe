import { z } from 'zod';
import { FAULT_SOURCES } from './errors.ts';
import { meteredReplySchema } from './model.ts';
import { resultSchema } from './result.ts';

/**
 * All that the trial had spent when the record was written: every attempt, with its judge and simulated user.
 * Unknown prices add nothing.
 */
const spent = { format: z.literal(1), spent_usd: z.number() };

/** A trial's one commit: it names the trace that counts. `result` is null while a judge has yet to speak. */
export const trialRecordSchema = z.object({ ...spent, trace: z.string(), result: resultSchema.nullable() });
export type TrialRecord = z.infer<typeof trialRecordSchema>;

/** The result of a trial whose record waited for the judge. */
export const gradeSchema = z.object({ ...spent, result: resultSchema });
export type Grade = z.infer<typeof gradeSchema>;

/** `at` and `seconds` are on the agent's clock. */
const journalCallSchema = meteredReplySchema.extend({
  request_hash: z.string(),
  at: z.number(),
  seconds: z.number(),
});
export type JournalCall = z.infer<typeof journalCallSchema>;

/** The model calls of an unfinished trial. */
export const journalSchema = z.object({ ...spent, calls: z.array(journalCallSchema) });
export type Journal = z.infer<typeof journalSchema>;

export const faultRecordSchema = z.object({
  format: z.literal(1),
  at: z.string(),
  source: z.enum(FAULT_SOURCES),
  message: z.string(),
});
export type FaultRecord = z.infer<typeof faultRecordSchema>;

/** Where a trial stands, all of its records taken together. */
const entrySchema = z.object({
  index: z.int(),
  /** The trace's key. */
  trace: z.string().nullable(),
  /** Over all attempts, abandoned ones too. */
  spent_usd: z.number(),
  result: resultSchema,
});
export type TrialEntry = z.infer<typeof entrySchema> & {
  /** Under `--decide`, marks a pending trial that no round has asked for: `skipped` once none will. Never stored. */
  unasked?: 'waiting' | 'skipped';
};

/** Compiled at its first use, which makes it many times faster: a report reads every entry of its run. */
export const trialEntrySchema = z.lazy(() => z.compile(entrySchema));
