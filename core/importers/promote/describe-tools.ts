import { argumentErrors } from '../../schemas/arguments.ts';
import { type JsonObject, withoutUndefined } from '../../schemas/json.ts';
import type { RecordedCall } from '../../schemas/task.ts';
import type { ToolDefinition } from '../../schemas/tool-definition.ts';
import { wireName } from '../../schemas/tools.ts';

/** Gives the first recorded call of each tool the description and the schema that the model in the trace saw. */
export function withDefinitions(
  calls: readonly RecordedCall[],
  definitions: readonly ToolDefinition[],
): RecordedCall[] {
  const unwritten = new Map(definitions.map((definition) => [wireName(definition.name), definition]));
  return calls.map((call) => {
    const definition = unwritten.get(wireName(call.tool));
    if (!definition) return call;
    unwritten.delete(wireName(call.tool));
    const succeeded = calls.filter(({ tool, is_error }) => tool === call.tool && !is_error);
    const { description, parameters } = definition;
    const isUsable = parameters !== undefined && accepts(parameters, succeeded);
    return { ...call, ...withoutUndefined({ description, parameters: isUsable ? parameters : undefined }) };
  });
}

/** A schema that turns away a call which worked, as it may once a value is masked, would fail an agent that repeats it. */
function accepts(parameters: JsonObject, calls: readonly RecordedCall[]): boolean {
  try {
    return calls.every((call) => argumentErrors({ parameters }, call.arguments) === undefined);
  } catch {
    // It refers to a schema that the trace does not hold.
    return false;
  }
}
