import { z } from 'zod';
import { historySchema } from '../schemas/conversation.ts';
import {
  answerExpectationSchema,
  expectSchema,
  jsonExpectationSchema,
  numberExpectationSchema,
} from '../schemas/expect.ts';
import { writtenGraderSchema } from '../schemas/graders.ts';
import { type Json, jsonSchema } from '../schemas/json.ts';
import { serviceNameSchema, serviceSchema } from '../schemas/services.ts';
import { suiteSchema, versionSchema } from '../schemas/suite.ts';
import {
  codeVerificationSchema,
  commandVerificationSchema,
  constraintsSchema,
  rubricVerificationSchema,
  sandboxSettingsSchema,
  taskSchema,
} from '../schemas/task.ts';

// What authors write: the frozen schemas, changed only where a file has paths or other spellings.

const path = z.string().min(1);

const writtenFilesSchema = z.union([path, z.record(z.string(), z.string())]);
export type WrittenFiles = z.infer<typeof writtenFilesSchema>;

const writtenDockerfileSchema = z.union([path, z.strictObject({ path, context: path })]);
export type WrittenDockerfile = z.infer<typeof writtenDockerfileSchema>;

const writtenSandboxSchema = sandboxSettingsSchema.extend({ dockerfile: writtenDockerfileSchema.optional() });

const writtenServiceSchema = serviceSchema
  .omit({ name: true })
  .extend({ files: writtenFilesSchema.optional(), dockerfile: writtenDockerfileSchema.optional() });
export type WrittenService = z.infer<typeof writtenServiceSchema>;

/** A test case's value, in which 2.0 stays a float because Python tells it from 2. */
export const testValueSchema = z.custom<Json>((value) => value !== undefined, 'Required');

const writtenCaseSchema = codeVerificationSchema.shape.test_cases.element
  .extend({ input: testValueSchema.optional(), args: z.array(testValueSchema).optional(), expected: testValueSchema })
  .refine(({ input, args }) => (input === undefined) !== (args === undefined), {
    error: 'Give either input (the one argument) or args (a list of them)',
  });

const writtenAnswerSchema = answerExpectationSchema.extend({
  number: z.union([z.number(), numberExpectationSchema]).optional(),
  json: z
    .union([
      z.literal(true),
      jsonExpectationSchema.extend({ schema: z.union([path, z.record(z.string(), jsonSchema)]).optional() }),
    ])
    .optional(),
});

export const writtenTaskSchema = taskSchema
  .extend({
    task: taskSchema.shape.input,
    history: z.union([path, historySchema]),
    attachments: z.array(path),
    files: writtenFilesSchema,
    fixtures: z.record(z.string(), jsonSchema),
    sandbox: writtenSandboxSchema,
    services: z.record(serviceNameSchema, writtenServiceSchema),
    metadata: z
      .object({
        tools_available: taskSchema.shape.tools_available,
        time_limit_seconds: constraintsSchema.shape.max_seconds,
        cost_limit_usd: constraintsSchema.shape.max_cost_usd,
      })
      .catchall(jsonSchema),
    verification: z.discriminatedUnion('type', [
      commandVerificationSchema.extend({
        files: writtenFilesSchema.optional(),
        sandbox: writtenSandboxSchema.omit({ setup: true }).optional(),
      }),
      codeVerificationSchema.extend({ test_cases: z.array(writtenCaseSchema).min(1) }),
      rubricVerificationSchema,
    ]),
    expect: expectSchema.extend({ answer: writtenAnswerSchema.optional() }),
    graders: z.array(writtenGraderSchema),
    recording: path,
    solution: jsonSchema,
  })
  .partial();
export type WrittenTask = z.infer<typeof writtenTaskSchema>;

const writtenInstallSchema = z.union([
  z.string().min(1),
  z.strictObject({ run: z.string().min(1), inputs: z.array(path) }),
]);

const writtenVersionSchema = versionSchema.omit({ name: true, install_inputs: true }).extend({
  files: writtenFilesSchema.optional(),
  install: writtenInstallSchema.optional(),
  system_prompt_file: path.optional(),
});
export type WrittenVersion = z.infer<typeof writtenVersionSchema>;

const versionNameSchema = z.string().regex(/^[^\s,]+$/, "A version's name has no spaces or commas");

export const configSchema = suiteSchema
  .omit({ format: true, tasks: true, partial: true, tools: true, rubrics: true, scripts: true })
  .extend({
    description: z.string(),
    metadata: jsonSchema,
    versions: z.record(versionNameSchema, writtenVersionSchema),
    defaults: jsonSchema,
  })
  .partial();
