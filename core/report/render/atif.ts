import { isObject } from '../../schemas/json.ts';
import { reasoningOf, textOf } from '../../schemas/model.ts';
import type { Result } from '../../schemas/result.ts';
import { totalsOf } from '../../schemas/totals.ts';
import { type ModelCallEvent, nestRequests, shownText, type ToolCallEvent, type Trace } from '../../schemas/trace.ts';

/** The newest version that every current Harbor reads. ATIF refuses unknown fields, so passk's go under `extra`. */
const SCHEMA_VERSION = 'ATIF-v1.7';

interface Step {
  source: 'system' | 'user' | 'agent';
  message: string;
  timestamp?: string;
  tool_calls?: object[];
  observation?: { results: object[] };
  [field: string]: unknown;
}

/** A trace as an ATIF trajectory, for JSON.stringify: what is not known is undefined. */
export function toAtif(trace: Trace, result?: Result): object {
  const steps = stepsOf(trace);
  const { usage, cost_usd } = totalsOf(trace.events);
  const { run_id, task_id, version, trial, stop_reason, stop_message, answer } = trace;
  return {
    schema_version: SCHEMA_VERSION,
    session_id: [run_id, version, task_id, trial].join('/'),
    agent: { name: 'passk', version, model_name: result?.agent_config.model ?? undefined },
    steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
    final_metrics: {
      total_prompt_tokens: usage?.input,
      total_completion_tokens: usage?.output,
      total_cached_tokens: usage?.cache_read,
      total_cost_usd: cost_usd ?? undefined,
      total_steps: steps.length,
    },
    extra: {
      run_id,
      task_id,
      trial,
      stop_reason,
      stop_message,
      answer,
      status: result?.status,
      grading: result?.grading,
    },
  };
}

function stepsOf(trace: Trace): Step[] {
  const steps: Step[] = [];
  /** The step of the reply that announced each call, by the call's id. */
  const announced = new Map<string, Step>();
  for (const event of nestRequests(trace.events)) {
    const timestamp =
      event.at === null ? undefined : new Date(Date.parse(trace.started_at) + event.at * 1000).toISOString();
    if (event.type === 'message') steps.push({ source: event.role, timestamp, message: shownText(event) });
    if (event.type === 'history') {
      const source = event.role === 'assistant' ? 'agent' : event.role;
      steps.push({ source, timestamp, message: event.text, is_copied_context: true });
    }
    if (event.type === 'model_call') {
      const step = { ...replyStep(event), timestamp };
      steps.push(step);
      for (const part of event.reply.parts) if (part.type === 'tool_call') announced.set(part.id, step);
    }
    if (event.type === 'tool_call') {
      const step = announced.get(event.id) ?? { source: 'agent', timestamp, message: '', llm_call_count: 0 };
      if (!announced.delete(event.id)) steps.push(step);
      for (const call of [event, ...event.requests]) addCall(step, call);
    }
  }
  // An agent of the user's own may answer in other words than its model's.
  if (trace.answer && trace.answer.trim() !== steps.findLast(({ source }) => source === 'agent')?.message.trim()) {
    steps.push({ source: 'agent', message: trace.answer, llm_call_count: 0 });
  }
  return steps.length > 0 ? steps : [{ source: 'system', message: 'The trace holds no event.' }];
}

function replyStep({ reply, model, usage, cost_usd }: ModelCallEvent): Step {
  return {
    source: 'agent',
    model_name: model ?? undefined,
    message: textOf(reply.parts),
    reasoning_content: reasoningOf(reply.parts) || undefined,
    metrics: {
      prompt_tokens: usage?.input,
      completion_tokens: usage?.output,
      cached_tokens: usage?.cache_read,
      cost_usd: cost_usd ?? undefined,
      extra: usage ? { cache_write_tokens: usage.cache_write, reasoning_tokens: usage.reasoning } : undefined,
    },
  };
}

function addCall(step: Step, call: ToolCallEvent): void {
  const { id, outcome, effect, applied, approved, fault, http, parent_id } = call;
  const isWellFormed = isObject(call.arguments);
  step.tool_calls ??= [];
  step.tool_calls.push({
    tool_call_id: id,
    function_name: call.tool,
    arguments: isWellFormed ? call.arguments : {},
    extra: {
      outcome,
      effect,
      applied,
      approved,
      fault,
      http,
      parent_id,
      raw_arguments: isWellFormed ? undefined : call.arguments,
    },
  });
  if (call.result === null) return;
  step.observation ??= { results: [] };
  step.observation.results.push({ source_call_id: id, content: call.result, extra: { is_error: outcome !== 'ok' } });
}
