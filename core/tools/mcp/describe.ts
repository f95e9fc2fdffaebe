import type { Tool } from '@modelcontextprotocol/client';
import type { TrialService } from '../../sandbox/trial-services/types.ts';
import { UsageError } from '../../schemas/errors.ts';
import { isObject, tryParseShallowJson } from '../../schemas/json.ts';
import { serviceKeyOf } from '../../schemas/service-tools.ts';
import type { Effect, ToolSpec } from '../../schemas/tools.ts';
import { ServiceClient } from './client.ts';

/** Asks a running service for its MCP tools, and gives them as suite tools. */
export async function describeMcpTools(running: TrialService): Promise<ToolSpec[]> {
  const { name: prefix, effects = {} } = running.service;
  const tools = await (await ServiceClient.connect(running)).listTools();
  const names = tools.map(({ name }) => name);
  const unknown = Object.keys(effects).filter((name) => !names.includes(name));
  if (unknown.length > 0) {
    const known = names.join(', ') || 'none';
    throw new UsageError(`services.${prefix}.effects names ${unknown.join(', ')}, but its MCP tools are: ${known}.`);
  }
  const declared = new Map(Object.entries(effects));
  return tools.map((tool) => {
    const parameters = tryParseShallowJson(JSON.stringify(tool.inputSchema));
    if (!isObject(parameters)) throw new UsageError(`The input schema of ${prefix}.${tool.name} is nested too deeply.`);
    return {
      name: `${prefix}.${tool.name}`,
      description: tool.description ?? tool.title ?? '',
      effect: declared.get(tool.name) ?? annotatedEffect(tool),
      parameters,
      service: serviceKeyOf(running.service),
    };
  });
}

function annotatedEffect({ annotations }: Tool): Effect {
  if (annotations?.readOnlyHint) return 'read';
  return annotations?.destructiveHint ? 'irreversible' : 'write';
}
