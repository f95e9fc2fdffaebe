import type { JsonObject } from '../../../schemas/json.ts';
import { decoded, type Loose, listOf, numberOf, objectOf, pick, stringOf, timeOf } from '../loose.ts';
import { replyMessagesIn } from '../messages/payloads.ts';
import { plainMessages } from '../messages/turns.ts';
import { flattenedUsage } from '../messages/usage.ts';
import type { Span } from '../spans/span.ts';
import { spanReader } from '../spans/span-reader.ts';

const RUN_TYPE = /^(llm|chat_model|tool|chain|retriever|embedding|prompt|parser)$/i;

/** Runs, one to a record or nested under `child_runs`. Their types have the names of OpenInference's kinds of span. */
export const langsmith = spanReader((record) => spansIn(record));

function spansIn(run: JsonObject, above?: Span): Span[] | undefined {
  const id = stringOf(pick(run, 'id', 'run_id'));
  if (!id || typeof run.run_type !== 'string') return undefined;
  const parent = stringOf(run.parent_run_id) ?? above?.id;
  // `dotted_order` begins with the time and the id of the root run.
  const root = /^\w+Z([\w-]+)/.exec(String(run.dotted_order))?.[1];
  const span: Span = {
    traceId: stringOf(run.trace_id) ?? root ?? above?.traceId ?? parent ?? id,
    id,
    parent,
    name: stringOf(run.name) ?? '',
    start: timeOf(run.start_time),
    end: timeOf(run.end_time),
    error: stringOf(run.error),
    isOfUnknownKind: !RUN_TYPE.test(run.run_type),
    attributes: attributesOf(run),
    events: [],
  };
  const children = listOf(run.child_runs).map((child) => spansIn(objectOf(child), span));
  span.isOfUnknownKind ||= children.includes(undefined);
  return [span, ...children.flatMap((spans) => spans ?? [])];
}

function attributesOf(run: JsonObject): JsonObject {
  const outputs = objectOf(decoded(run.outputs));
  // LangSmith wraps a value that is no object.
  const output = 'output' in outputs && Object.keys(outputs).length === 1 ? outputs.output : decoded(run.outputs);
  const attributes = {
    'openinference.span.kind': run.run_type ?? null,
    'input.value': run.inputs ?? null,
    'output.value': output ?? null,
  };
  // A chain within another only sums up what its own runs used.
  if (run.run_type === 'chain' && run.parent_run_id) return attributes;
  const extra = objectOf(decoded(run.extra));
  const [metadata, request] = [objectOf(extra.metadata), objectOf(extra.invocation_params)];
  return {
    ...attributes,
    ...usageOf(run, output),
    'llm.model_name': metadata.ls_model_name ?? pick(request, 'model', 'model_name') ?? null,
    'llm.provider': metadata.ls_provider ?? null,
    'llm.cost.total': numberOf(run.total_cost) || null,
    'gen_ai.tool.definitions': request.tools ?? null,
  };
}

/** The server adds counts to a run. One that is exported from the client has them only in its reply. */
function usageOf(run: JsonObject, output: Loose): JsonObject {
  const fields = objectOf(output);
  const [reply] = /^(llm|chat_model)$/.test(String(run.run_type)) ? plainMessages(replyMessagesIn(output)) : [];
  const usage =
    objectOf(reply).usage ?? pick(fields, 'usage_metadata', 'usage') ?? objectOf(fields.llm_output).token_usage;
  const { prompt_tokens = null, completion_tokens = null, prompt_token_details = null } = run;
  return flattenedUsage(usage ?? { prompt_tokens, completion_tokens, prompt_token_details });
}
