import { z } from 'zod';
import { dockerfileSchema, memorySchema, platformSchema } from './container.ts';
import { attachmentSchema, historySchema } from './conversation.ts';
import { expectSchema } from './expect.ts';
import { blobSchema, filesSchema } from './files.ts';
import { graderSchema } from './graders.ts';
import { jsonObjectSchema, jsonSchema } from './json.ts';
import { requestSettingsSchema } from './model.ts';
import { servicesSchema } from './services.ts';

export const DIFFICULTIES = ['easy', 'medium', 'hard'] as const;
export const difficultySchema = z.enum(DIFFICULTIES);
export type Difficulty = z.infer<typeof difficultySchema>;

export const DEFAULT_MAX_STEPS = 200;
export const DEFAULT_MAX_SECONDS = 1800;

const positive = z.number().positive();
const positiveInteger = z.int().positive();
const toolNames = z.array(z.string().min(1));

/** One value or one matcher stands for a list of one. */
const allowedValuesSchema = z.preprocess((value) => (value === null ? value : [value].flat()), z.array(jsonSchema));

export const constraintsSchema = z.strictObject({
  must_call: toolNames.optional(),
  must_not_call: toolNames.optional(),
  irreversible_actions_require: z.literal('approval').optional(),
  /** Makes a question to the user count as a request for approval. `asks` and `granted_by` are patterns. */
  approval_question: z
    .strictObject({
      asks: z.string().min(1),
      granted_by: z.string().min(1),
      /** Arguments whose values the question must hold. */
      mentions: z.array(z.string().min(1)).optional(),
    })
    .optional(),
  max_steps: positiveInteger.optional(),
  max_seconds: positive.optional(),
  max_tokens: positiveInteger.optional(),
  max_cost_usd: positive.optional(),
  max_repeats: positiveInteger.optional(),
  valid_arguments: z.boolean().optional(),
  /** Tool, then argument, then its allowed values. */
  allowed_arguments: z.record(z.string(), z.record(z.string(), allowedValuesSchema)).optional(),
  must_not_reveal: z.array(z.string().min(1)).optional(),
});
export type Constraints = z.infer<typeof constraintsSchema>;

export const ROOT_USER = /^(root|0+)(:|$)/;

/** As `sandbox.user`: whom `docker run` would choose, which is root unless the image has a USER. */
export const IMAGE_USER = 'image';

export const sandboxSettingsSchema = z.strictObject({
  image: z.string().min(1).optional(),
  dockerfile: dockerfileSchema.optional(),
  platform: platformSchema.optional(),
  workdir: z
    .string()
    .regex(/^\/+[^/]/, 'Give an absolute path below the root, such as /app')
    .optional(),
  user: z.string().min(1).optional(),
  memory_mb: memorySchema.optional(),
  disk_mb: positiveInteger.optional(),
  cpus: positive.optional(),
  setup: z.string().min(1).optional(),
  /** Runs the image's ENTRYPOINT, and reads its shell start-up files. Left out, only a root agent gets those files. */
  image_startup: z.boolean().optional(),
});
export type SandboxSettings = z.infer<typeof sandboxSettingsSchema>;

export const commandVerificationSchema = z.strictObject({
  type: z.enum(['command', 'tests']),
  command: z.string().min(1),
  files: filesSchema.optional(),
  timeout_seconds: positive.optional(),
  keep_processes: z.boolean().optional(),
  /** With `keep_processes`: the verifier runs as the agent's user, whose processes can then read its files. */
  as_agent: z.boolean().optional(),
  /** Globs for the tests and runner files that the agent may change. */
  editable: z.array(z.string().min(1)).optional(),
  /** Its HTTP requests are recorded once, on the task's solution, and replayed in every trial. */
  downloads: z.boolean().optional(),
  /** A sandbox of its own, which gets only the `artifacts` of the agent's. */
  sandbox: sandboxSettingsSchema.omit({ setup: true }).optional(),
  artifacts: z.array(z.string().min(1)).optional(),
  /** Only for `tests`, whose command writes a JUnit report to `$PASSK_REPORT`. */
  must_pass: z.array(z.string().min(1)).optional(),
});
export type CommandVerification = z.infer<typeof commandVerificationSchema>;

export const codeVerificationSchema = z.strictObject({
  type: z.literal('code'),
  test_cases: z.array(z.strictObject({ args: z.array(jsonSchema), expected: jsonSchema })).min(1),
  function: z
    .string()
    .regex(/^(?:[\w$]+\.)?[\p{ID_Start}_$][\p{ID_Continue}$]*$/u, "Give the function's name alone, or Class.method")
    .optional(),
  file: z.string().min(1).optional(),
  timeout_seconds: positive.optional(),
});
export type CodeVerification = z.infer<typeof codeVerificationSchema>;

export const rubricVerificationSchema = z.strictObject({ type: z.literal('rubric'), rubric: z.string().min(1) });

const verificationSchema = z.discriminatedUnion('type', [
  commandVerificationSchema,
  codeVerificationSchema,
  rubricVerificationSchema,
]);

export function runsCommand(verification: Task['verification']): verification is CommandVerification {
  return verification?.type === 'command' || verification?.type === 'tests';
}

export function commandVerificationOf(verification: Task['verification']): CommandVerification | undefined {
  return runsCommand(verification) ? verification : undefined;
}

/** Whether the verifier runs as a user of its own, beside the agent's processes. */
export function runsBesideAgent(verification: Task['verification']): boolean {
  return runsCommand(verification) && verification.keep_processes === true && !verification.as_agent;
}

export function hidesFilesBesideAgent({ verification }: Task): boolean {
  return runsBesideAgent(verification) && runsCommand(verification) && verification.files !== undefined;
}

export const TOOL_FAULT_KINDS = ['error', 'timeout', 'timeout_after_effect'] as const;
const toolFaultSchema = z.strictObject({
  tool: z.string().min(1),
  call: positiveInteger,
  kind: z.enum(TOOL_FAULT_KINDS),
});

const userSchema = z.union([
  z.strictObject({ replies: z.array(z.string().min(1)) }),
  z.strictObject({
    model: z.string(),
    instructions: z.string().min(1),
    max_turns: positiveInteger.optional(),
    ...requestSettingsSchema.shape,
  }),
]);

/** What a scripted model does in one trial: its calls in order, and a reply wherever it has no call to make. */
export const playSchema = z.array(
  z.union([z.strictObject({ tool: z.string(), arguments: jsonObjectSchema }), z.strictObject({ answer: z.string() })]),
);
export type Play = z.infer<typeof playSchema>;

/** One line of a task's `recording` blob. */
export const recordedCallSchema = z.object({
  tool: z.string().min(1),
  arguments: jsonObjectSchema,
  result: jsonSchema,
  is_error: z.boolean().optional(),
  /** What a model is told of the tool, where the suite does not describe it. One of the tool's lines is enough. */
  description: z.string().optional(),
  parameters: jsonObjectSchema.optional(),
  /** What a route answers with. */
  status: z.int().min(200).max(599).optional(),
});
export type RecordedCall = z.infer<typeof recordedCallSchema>;

/** A task as a run freezes it: defaults merged, each idea under one key, and no path left to a user's disk. */
export const taskSchema = z.strictObject({
  task_id: z.string().min(1),
  input: z.string(),
  history: historySchema.optional(),
  attachments: z.array(attachmentSchema).optional(),
  description: z.string().optional(),
  category: z.string().optional(),
  tags: z.array(z.string()),
  difficulty: difficultySchema.optional(),
  trials: positiveInteger.optional(),
  files: filesSchema.optional(),
  /** Name to JSON blob. */
  fixtures: z.record(z.string(), blobSchema),
  sandbox: sandboxSettingsSchema,
  services: servicesSchema.optional(),
  metadata: jsonObjectSchema,
  tools_available: toolNames.optional(),
  expect: expectSchema,
  expected_behavior: z.array(z.string()).optional(),
  verification: verificationSchema.optional(),
  graders: z.array(graderSchema).optional(),
  constraints: constraintsSchema,
  approvals: z.enum(['grant', 'deny']),
  faults: z.array(toolFaultSchema),
  /** A blob that holds a JSON list of recorded calls. */
  recording: blobSchema.optional(),
  user: userSchema.optional(),
  /** A shell command, or a play. */
  solution: z.union([z.string(), playSchema]).optional(),
});
export type Task = z.infer<typeof taskSchema>;
