import { z } from 'zod';
import { checkNameSchema } from './graders.ts';
import { isObject, type JsonObject, jsonObjectSchema, jsonSchema } from './json.ts';

const texts = z.array(z.string().min(1));

const anyReplySchema = z.strictObject({
  /** Every one must be there. */
  contains: texts.optional(),
  regex: z.string().min(1).optional(),
  ignore_case: z.boolean().optional(),
});

export const numberExpectationSchema = z.strictObject({ value: z.number(), within: z.number().min(0).optional() });
export const jsonExpectationSchema = z.strictObject({
  schema: jsonObjectSchema.optional(),
  matches: jsonSchema.optional(),
});

export const answerExpectationSchema = z.strictObject({
  equals: z.string().optional(),
  ...anyReplySchema.shape,
  not_contains: texts.optional(),
  number: numberExpectationSchema.optional(),
  json: jsonExpectationSchema.optional(),
});
export type AnswerExpectation = z.infer<typeof answerExpectationSchema>;

const expectedCallSchema = z.custom<string | Record<string, JsonObject>>(
  (call) =>
    isObject(call)
      ? Object.keys(call).length === 1 && Object.values(call).every(isObject)
      : typeof call === 'string' && call !== '',
  "Give a tool's name, or one name with its arguments, as in payments.refund: { order: A-17 }",
);

export const expectSchema = z.strictObject({
  final_state: jsonObjectSchema.optional(),
  /** The state differs from the fixtures only where `final_state` says. */
  no_other_changes: z.boolean().optional(),
  answer: answerExpectationSchema.optional(),
  any_reply: anyReplySchema.optional(),
  calls: z.array(expectedCallSchema).optional(),
  /** The rubric's text. */
  answer_rubric: z.string().min(1).optional(),
  /** By name, the text of rubrics that each decide a check of their own. */
  rubrics: z.record(checkNameSchema.max(40), z.string().min(1)).optional(),
  outcome: z.string().optional(),
});
type Expect = z.infer<typeof expectSchema>;

export function expectedCallsOf({ calls = [] }: Pick<Expect, 'calls'>): { tool: string; args?: JsonObject }[] {
  return calls.flatMap((call) =>
    typeof call === 'string' ? [{ tool: call }] : Object.entries(call).map(([tool, args]) => ({ tool, args })),
  );
}
