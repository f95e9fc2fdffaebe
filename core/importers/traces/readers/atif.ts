import { isObject, type Json, type JsonObject } from '../../../schemas/json.ts';
import { NO_USAGE } from '../../../schemas/model.ts';
import type { TraceEvent } from '../../../schemas/trace.ts';
import { listOf, numberOf, objectOf, pick, stringOf, timeOf } from './loose.ts';
import { type Observed, TraceBuilder } from './trace-builder.ts';
import { resultText, type SeenResult, turnsOf } from './turns.ts';
import { usageIn } from './usage.ts';

export function isAtif(record: Json): record is JsonObject {
  return isObject(record) && Array.isArray(record.steps) && record.steps.some((step) => 'source' in objectOf(step));
}

export function readAtif(trajectory: JsonObject): Observed {
  const steps = listOf(trajectory.steps).map(objectOf);
  const own = steps.filter((step) => step.is_copied_context !== true);
  const times = own.flatMap((step) => timeOf(step.timestamp) ?? []).sort((a, b) => a - b);
  const builder = new TraceBuilder({ start: times[0], end: times.length > 1 ? times.at(-1) : undefined });
  addSteps(builder, trajectory, ['system', 'user', 'agent']);
  // The answer is the main agent's, but what its subagents did and spent counts too.
  const { answer } = builder;
  for (const subagent of subagentsOf(trajectory)) addSteps(builder, subagent, ['agent']);
  spreadTotals(builder.events, objectOf(trajectory.final_metrics));
  return { ...builder.finish(), answer };
}

function subagentsOf(trajectory: JsonObject): JsonObject[] {
  return listOf(trajectory.subagent_trajectories)
    .map(objectOf)
    .flatMap((subagent) => [subagent, ...subagentsOf(subagent)]);
}

function addSteps(builder: TraceBuilder, trajectory: JsonObject, sources: string[]): void {
  const model = stringOf(pick(objectOf(trajectory.agent), 'model_name', 'model'));
  const strayResults: SeenResult[] = [];
  for (const step of listOf(trajectory.steps).map(objectOf)) {
    const results = resultsOf(step);
    const source = String(step.source).toLowerCase().replace('assistant', 'agent');
    // What an agent did in copied context belongs to the trajectory that it was copied from.
    const isCopiedWork = source === 'agent' && step.is_copied_context === true;
    if (source !== 'agent' && results.some(({ id }) => id !== undefined)) strayResults.push(...results);
    else if (sources.includes(source) && !isCopiedWork) {
      const metrics = objectOf(step.metrics);
      const { message: content = '', tool_calls = [], reasoning_content = '' } = step;
      const [turn] = turnsOf({ role: source, content, tool_calls, reasoning_content }, 'user');
      if (!turn) continue;
      const isFree = step.llm_call_count === 0;
      builder.turn(
        { ...turn, results: results.filter(({ id }) => id !== undefined || turn.calls.length > 0) },
        {
          start: timeOf(step.timestamp),
          model: stringOf(step.model_name) ?? model,
          usage: isFree ? NO_USAGE : usageIn({ ...objectOf(metrics.extra), ...metrics }),
          cost_usd: isFree ? 0 : numberOf(metrics.cost_usd),
        },
      );
    }
  }
  for (const result of strayResults) builder.result(result);
}

/** Off the specification, some producers give a result a step of its own, whose message names the call. */
function resultsOf(step: JsonObject): SeenResult[] {
  const observation = objectOf(step.observation);
  const namedCall = /^Tool result for (\S+)$/.exec(String(step.message))?.[1];
  const results = observation.results === undefined && namedCall ? [observation] : listOf(observation.results);
  return results.map(objectOf).map((result) => ({
    id: stringOf(result.source_call_id) ?? namedCall,
    name: undefined,
    text: resultText(result.content),
    isError: objectOf(result.extra).is_error === true || objectOf(result.result).success === false,
  }));
}

/** Where only the whole trajectory was metered, its last reply carries the totals. */
function spreadTotals(events: readonly TraceEvent[], totals: JsonObject): void {
  const replies = events.filter((event) => event.type === 'model_call');
  const counts = Object.fromEntries(Object.entries(totals).map(([name, total]) => [name.replace('total_', ''), total]));
  const usage = replies.every((reply) => reply.usage === null) ? usageIn(counts) : undefined;
  const cost = replies.every((reply) => reply.cost_usd === null) ? numberOf(counts.cost_usd) : undefined;
  for (const reply of replies) {
    const isLast = reply === replies.at(-1);
    if (usage) reply.usage = isLast ? usage : NO_USAGE;
    if (cost) reply.cost_usd = isLast ? cost : 0;
  }
}
