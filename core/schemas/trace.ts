import { z } from 'zod';
import { attachmentSchema, historyMessageSchema } from './conversation.ts';
import { STOP_REASONS } from './errors.ts';
import { jsonObjectSchema, jsonSchema } from './json.ts';
import { meteredReplySchema } from './model.ts';
import { httpSummarySchema } from './routes.ts';
import { serviceLogSchema } from './services.ts';
import { TOOL_FAULT_KINDS } from './task.ts';
import { toolDefinitionSchema } from './tool-definition.ts';
import { effectSchema } from './tools.ts';

/** `at` counts seconds on the agent's clock. A trace from production may lack either. */
const timing = { at: z.number().nullable(), seconds: z.number().nullable() };

const messageEventSchema = z.object({
  type: z.literal('message'),
  role: z.enum(['system', 'user']),
  text: z.string(),
  attachments: z.array(attachmentSchema).optional(),
  /** What the agent had said to the user, where that was not its model's last reply. */
  in_reply_to: z.string().optional(),
  at: timing.at,
});

/** A message of the task's `history`. The task's author wrote it, so no check counts it as the agent's. */
const historyEventSchema = z.object({
  type: z.literal('history'),
  role: historyMessageSchema.shape.role,
  text: z.string(),
  at: timing.at,
});

const modelCallEventSchema = meteredReplySchema.extend({
  type: z.literal('model_call'),
  ...timing,
  /** Counts from 1. Null where the reply called tools, which are the steps then. */
  step: z.int().nullable(),
  model: z.string().nullable(),
  /** The model that an agent of the user's own named in its request. `model` is the one that passk called. */
  asked_model: z.string().optional(),
  /** Lets a replay tell whether it is asked the same thing. */
  request_hash: z.string().nullable(),
});
export type ModelCallEvent = z.infer<typeof modelCallEventSchema>;

/**
 * `tool_error`: the tool threw. `invalid_arguments`, `unknown_tool`: it never ran. `fault`: the task injected one.
 * `recording_miss`: the recording has no such call. `unanswered`: no result was ever seen. `not_run`: a model proposed
 * a call of one of the task's tools, and the agent did not make it.
 */
const TOOL_OUTCOMES = [
  'ok',
  'tool_error',
  'invalid_arguments',
  'unknown_tool',
  'fault',
  'recording_miss',
  'unanswered',
  'not_run',
] as const;

const toolCallEventSchema = z.object({
  type: z.literal('tool_call'),
  ...timing,
  step: z.int(),
  id: z.string(),
  /** On a backend request: the id of the call that made it. It has that call's `step`, and is no step itself. */
  parent_id: z.string().optional(),
  /** Where the call came by a route. If no route matched, `tool` is the method and the URL. */
  http: httpSummarySchema.optional(),
  /** The request had the `Idempotency-Key` of an earlier one, whose result it got. The tool did not run again. */
  deduplicated: z.literal(true).optional(),
  /** The suite's name for the tool; for an agent's private tool, the agent's. */
  tool: z.string(),
  /** The model's own text where that is not JSON. */
  arguments: jsonSchema,
  /** What the agent was told. */
  result: z.string().nullable(),
  outcome: z.enum(TOOL_OUTCOMES),
  /** The agent ran the tool itself, and its API has no flag for errors, so an `ok` result may be an error's text. */
  unconfirmed: z.literal(true).optional(),
  /** The agent ran several calls between two model requests, and `seconds` is the time of them all. */
  seconds_shared: z.literal(true).optional(),
  /** Null for a tool that the suite does not describe. */
  effect: effectSchema.nullable(),
  /** Whether the tool ran to its end, so that its effect took place. */
  applied: z.boolean(),
  /** On `request_approval`, whether it was granted; on an irreversible call, whether a grant covered it. */
  approved: z.boolean().nullable(),
  fault: z.enum(TOOL_FAULT_KINDS).nullable(),
  cost_usd: z.number(),
});
export type ToolCallEvent = z.infer<typeof toolCallEventSchema>;

/** Spend that is no step, such as embeddings. */
const sideCallEventSchema = meteredReplySchema.omit({ reply: true }).extend({
  type: z.literal('side_call'),
  ...timing,
  model: z.string(),
});

/** `text` is for people. Code that depends on a note reads its `code`, through `hasNote`. */
const noteEventSchema = z.object({
  type: z.literal('note'),
  code: z.string().optional(),
  text: z.string(),
  at: timing.at,
});

const traceEventSchema = z.discriminatedUnion('type', [
  messageEventSchema,
  historyEventSchema,
  modelCallEventSchema,
  toolCallEventSchema,
  sideCallEventSchema,
  noteEventSchema,
]);
export type TraceEvent = z.infer<typeof traceEventSchema>;

export const changedFileSchema = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
  bytes: z.int(),
  executable: z.boolean().optional(),
  /** For a file that is modified or deleted. Release 0.1.0 stored neither this nor `earlier_base64`. */
  was_executable: z.boolean().optional(),
  /** The file as `setup` left it, where `setup` wrote it. Null past the size that traces keep. */
  earlier_base64: z.string().nullable().optional(),
  /** The target, where the file is a symbolic link. */
  link: z.string().optional(),
  /** Null where the file is deleted, is a link, or is past the size that traces keep. */
  base64: z.string().nullable(),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

const verifierOutputSchema = z.object({
  passed: z.boolean(),
  /** One line. */
  evidence: z.string(),
  output: z.string(),
  /** For `type: tests`: the share of tests that passed. */
  score: z.number().optional(),
  /** What it wrote to `$PASSK_SCORES`. */
  scores: z.record(z.string(), z.number()).optional(),
});
export type VerifierOutput = z.infer<typeof verifierOutputSchema>;

export const traceSchema = z.object({
  format: z.literal(1),
  run_id: z.string(),
  task_id: z.string(),
  version: z.string(),
  trial: z.int(),
  origin: z.enum(['sandbox', 'production']),
  started_at: z.string(),
  time_seconds: z.number().nullable(),
  events: z.array(traceEventSchema),
  /** The tools that an agent of the user's own offered its model. `arguments` is null where a tool takes any. */
  agent_tools: z.array(z.object({ name: z.string(), arguments: z.array(z.string()).nullable() })).optional(),
  /** In a production trace, what the model was told of the tools that it called. */
  tool_definitions: z.array(toolDefinitionSchema).optional(),
  answer: z.string().nullable(),
  /** Null where a fault cut the trial short. */
  stop_reason: z.enum(STOP_REASONS).nullable(),
  /** The limit, crash or fault, in words. */
  stop_message: z.string().nullable(),
  /** The tools' state. Null where it was not seen. */
  final_state: jsonObjectSchema.nullable(),
  /** By service: its state before the agent began, where `no_other_changes` needs it. */
  initial_service_state: jsonObjectSchema.optional(),
  service_logs: z.record(z.string(), serviceLogSchema).optional(),
  changed_files: z.array(changedFileSchema).nullable(),
  /** Standard error of an agent of the user's own. */
  stderr_base64: z.string().nullable(),
  /** Null where the task has no verifier, or it never ran. */
  verifier: verifierOutputSchema.nullable(),
  /** Null where no model played the user, or its price is unknown. */
  user_cost_usd: z.number().nullable(),
});
export type Trace = z.infer<typeof traceSchema>;

export function toolCallsIn(events: readonly TraceEvent[]): ToolCallEvent[] {
  return events.filter((event) => event.type === 'tool_call');
}

/** An event as a reader is shown it: a tool call comes with the backend requests that it made. */
export type NestedEvent = Exclude<TraceEvent, ToolCallEvent> | (ToolCallEvent & { requests: ToolCallEvent[] });

export function nestRequests(events: readonly TraceEvent[]): NestedEvent[] {
  const requests = toolCallsIn(events).filter((call) => call.parent_id !== undefined);
  return events.flatMap((event): NestedEvent[] => {
    if (event.type !== 'tool_call') return [event];
    return event.parent_id === undefined
      ? [{ ...event, requests: requests.filter(({ step }) => step === event.step) }]
      : [];
  });
}

/** The request and its status on one line, for a call that came by a route. */
export function requestLineOf({ http }: ToolCallEvent): string | null {
  return http ? `${http.method} ${http.url} → ${http.status ?? 'no reply'}` : null;
}

/** A message's text for a reader, who is told the names of its attachments. */
export function shownText({ text, attachments = [] }: z.infer<typeof messageEventSchema>): string {
  return [text, ...attachments.map(({ name }) => `[attached: ${name}]`)].join('\n');
}
