import type { JsonObject } from '../../../schemas/json.ts';
import { NO_USAGE } from '../../../schemas/model.ts';
import { decoded, listOf, numberOf, objectOf, pick, stringOf, timeOf } from '../loose.ts';
import { resultText, type SeenCall, type SeenResult, turnsOf } from '../messages/turns.ts';
import { usageIn } from '../messages/usage.ts';
import { type Observed, TraceBuilder, timingOf } from '../trace-builder.ts';
import type { Reader } from './reader.ts';

/** Harbor's trajectories, of any version 1.x. */
export const atif: Reader<JsonObject> = {
  partsIn(value) {
    const trajectory = objectOf(value);
    const steps = Array.isArray(trajectory.steps) ? trajectory.steps.map(objectOf) : [];
    if (!steps.some((step) => 'source' in step)) return undefined;
    return [{ showsAgent: steps.some(({ source }) => /^(agent|assistant)$/i.test(String(source))), value: trajectory }];
  },
  read: ([trajectory = {}]) => read(trajectory),
};

function read(trajectory: JsonObject): Observed {
  const steps = listOf(trajectory.steps).map(objectOf);
  const own = steps.filter((step) => step.is_copied_context !== true);
  const builder = new TraceBuilder(timingOf(own.map((step) => timeOf(step.timestamp))));
  addSteps(builder, trajectory, ['system', 'user', 'agent']);
  // The answer is the main agent's, but what its subagents did and spent counts too.
  const { answer } = builder;
  for (const subagent of subagentsOf(trajectory)) addSteps(builder, subagent, ['agent']);
  const totals = Object.entries(objectOf(trajectory.final_metrics));
  const counts = Object.fromEntries(totals.map(([name, total]) => [name.replace('total_', ''), total]));
  builder.totals([{ usage: usageIn(counts), cost_usd: numberOf(counts.cost_usd) }]);
  return { ...builder.finish(), answer };
}

function subagentsOf(trajectory: JsonObject): JsonObject[] {
  return listOf(trajectory.subagent_trajectories)
    .map(objectOf)
    .flatMap((subagent) => [subagent, ...subagentsOf(subagent)]);
}

function addSteps(builder: TraceBuilder, trajectory: JsonObject, sources: string[]): void {
  const model = stringOf(pick(objectOf(trajectory.agent), 'model_name', 'model'));
  builder.offer(objectOf(trajectory.agent).tool_definitions);
  const strayResults: SeenResult[] = [];
  for (const step of listOf(trajectory.steps).map(objectOf)) {
    const results = resultsOf(step);
    const source = String(step.source).toLowerCase().replace('assistant', 'agent');
    // What an agent did in copied context belongs to the trajectory that it was copied from.
    const isCopiedWork = source === 'agent' && step.is_copied_context === true;
    if (!/^(system|user|agent)$/.test(source) && results.length === 0) builder.noteUnseenCalls();
    if (source !== 'agent' && results.some(({ id }) => id !== undefined)) strayResults.push(...results);
    else if (sources.includes(source) && !isCopiedWork) {
      const metrics = objectOf(step.metrics);
      const { message: content = '', ...fields } = step;
      const [turn] = turnsOf({ ...fields, role: source, content }, 'user');
      if (!turn) continue;
      if (source === 'agent' && turn.calls.length === 0) turn.calls = terminusCalls(turn.text);
      const isFree = step.llm_call_count === 0;
      builder.turn(
        { ...turn, results: source === 'agent' ? results.filter(({ id, text }) => (id ?? text) !== null) : [] },
        {
          start: timeOf(step.timestamp),
          model: stringOf(step.model_name) ?? model,
          usage: isFree ? NO_USAGE : usageIn({ ...objectOf(metrics.extra), ...metrics }),
          cost_usd: isFree ? 0 : numberOf(metrics.cost_usd),
        },
      );
      builder.closeCalls();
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

/** Terminus can keep its model's reply raw. These are the calls that it records for that reply otherwise. */
function terminusCalls(text: string): SeenCall[] {
  const reply = objectOf(decoded(text));
  const commands = listOf(reply.commands).filter((command) => 'keystrokes' in objectOf(command));
  const calls = commands.map((command) => ({ id: undefined, name: 'bash_command', arguments: command }));
  const isDone = reply.task_complete === true && 'commands' in reply;
  return isDone ? [...calls, { id: undefined, name: 'mark_task_complete', arguments: {} }] : calls;
}
