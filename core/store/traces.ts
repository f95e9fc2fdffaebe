import { z } from 'zod';
import { blobSchema } from '../schemas/files.ts';
import { type JsonObject, jsonObjectSchema } from '../schemas/json.ts';
import { applyPatch, diff, type Patch } from '../schemas/patch.ts';
import type { Task } from '../schemas/task.ts';
import { type Trace, traceSchema } from '../schemas/trace.ts';
import { readFixtures, sharedFixtures } from '../util/fixtures.ts';
import type { SuiteStore } from './suites.ts';

/** The state of smaller fixtures is stored whole, which spares every reader a request. */
const MIN_FIXTURE_BYTES = 16 * 1024;

/** A trace as the bucket holds it. With `state_patch`, its `final_state` is null, and the patch gives it. */
export const storedTraceSchema = traceSchema.extend({
  /** `fixtures` is a list, because a patch depends on their order. */
  state_patch: z.object({ fixtures: z.array(z.tuple([z.string(), blobSchema])), patch: jsonObjectSchema }).optional(),
});
type StoredTrace = z.infer<typeof storedTraceSchema>;

export async function toStored(trace: Trace, fixtures: Task['fixtures'], suites: SuiteStore): Promise<StoredTrace> {
  if (!trace.final_state) return trace;
  const contents = await Promise.all(Object.values(fixtures).map(suites.openBlob));
  if (contents.reduce((sum, { length }) => sum + length, 0) < MIN_FIXTURE_BYTES) return trace;
  const patch = diff(await sharedFixtures(fixtures, suites.openBlob), trace.final_state) as JsonObject;
  return { ...trace, final_state: null, state_patch: { fixtures: Object.entries(fixtures), patch } };
}

export async function fromStored({ state_patch, ...trace }: StoredTrace, suites: SuiteStore): Promise<Trace> {
  if (!state_patch) return trace;
  const fixtures = await readFixtures(Object.fromEntries(state_patch.fixtures), suites.openBlob);
  return { ...trace, final_state: jsonObjectSchema.parse(applyPatch(fixtures, state_patch.patch as Patch)) };
}
