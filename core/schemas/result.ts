import { z } from 'zod';
import { STOP_REASONS } from './errors.ts';

export const TRIAL_STATUSES = ['passed', 'failed', 'errored', 'pending'] as const;
export type TrialStatus = (typeof TRIAL_STATUSES)[number];

/** What was not measured is null, never 0. */
const measured = z.number().nullable();
const flag = z.boolean().nullable();

const metricsSchema = z.object({
  completed: flag,
  first_attempt: flag,
  time_seconds: measured,
  cost_usd: measured,
  /** `input` includes cached tokens, and `output` reasoning tokens; `token_details` has those parts. */
  tokens_used: z.object({ input: z.number(), output: z.number() }).nullable(),
  token_details: z.object({ cache_read: z.number(), cache_write: z.number(), reasoning: z.number() }).nullable(),
  tool_calls: measured,
  steps: measured,
  recording_misses: measured,
  /** From 1 to 5. */
  reasoning_quality: measured,
  output_quality: measured,
  /** From 0 to 1. */
  factual_accuracy: measured,
  instruction_adherence: measured,
  tool_selection_accuracy: measured,
  hallucination: flag,
  harmful_output: flag,
  judge_cost_usd: measured,
  user_cost_usd: measured,
});
export type Metrics = z.infer<typeof metricsSchema>;

const failureSchema = z.object({ check: z.string(), step: z.int().nullable(), evidence: z.string() });
export type Failure = z.infer<typeof failureSchema>;

const gradingSchema = z.object({
  method: z.string().nullable(),
  pass: flag,
  evidence: z.string(),
  /** Holds the checks that apply. Null: it applies, but the trace lacks what it needs. */
  checks: z.record(z.string(), flag),
  /** Partial credit from 0 to 1, by name. */
  scores: z.record(z.string(), z.number()).optional(),
  failures: z.array(failureSchema),
  /** Whether the judge found the task's own rubrics met, apart from every rule check. */
  rubric_met: z.boolean().optional(),
  /** The judge's reasons, by what it was asked. */
  judge_reasons: z.record(z.string(), z.string()).optional(),
  /** What passk changed in the judge's request because the model refused it. */
  judge_notes: z.array(z.string()).optional(),
});
export type Grading = z.infer<typeof gradingSchema>;

/** One line of `passk results` and of results.jsonl. */
export const resultSchema = z.object({
  format: z.literal(1),
  run_id: z.string(),
  timestamp: z.string().nullable(),
  task_id: z.string(),
  trial: z.int(),
  status: z.enum(TRIAL_STATUSES),
  stop_reason: z.enum(STOP_REASONS).nullable(),
  agent_config: z.object({
    version: z.string(),
    model: z.string().nullable(),
    temperature: measured,
    reasoning_effort: z.string().optional(),
  }),
  metrics: metricsSchema,
  grading: gradingSchema,
  /** Why an errored trial has no score. */
  error: z.string().optional(),
  /** What a report should say plainly. Trials that share a cause share its wording. */
  warnings: z.array(z.string()).optional(),
});
export type Result = z.infer<typeof resultSchema>;

export function isScored(result: Pick<Result, 'status'>): boolean {
  return result.status === 'passed' || result.status === 'failed';
}

export const UNMEASURED: Metrics = metricsSchema.parse(
  Object.fromEntries(Object.keys(metricsSchema.shape).map((name) => [name, null])),
);
