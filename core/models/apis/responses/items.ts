import { type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import type { ReplyPart, ToolCallPart } from '../../../schemas/model.ts';
import { asBlocks, asObject, asObjects, asText, customArguments, newId, readArguments, type Written } from '../wire.ts';

const api = 'openai-responses';

/** A tool that a request offers, under the one name that it has in neutral form. */
export interface OfferedTool {
  name: string;
  namespace: string | undefined;
  spec: JsonObject;
}

/** Tools come in `tools` and inside `input`, alone or in a namespace. */
export function offeredTools(request: JsonObject): OfferedTool[] {
  const offered = [request, ...asObjects(request.input)]
    .flatMap((holder) => asObjects(holder.tools))
    .flatMap((tool) => {
      const namespace = tool.type === 'namespace' ? asText(tool.name) : undefined;
      const specs = namespace === undefined ? [tool] : asObjects(tool.tools);
      return specs.map((spec) => ({ name: flatName(namespace, spec.name ?? spec.type), namespace, spec }));
    });
  return [...new Map(offered.map((tool) => [tool.name, tool])).values()];
}

function flatName(namespace: unknown, name: unknown): string {
  const prefix = asText(namespace).replace(/__$/, '');
  return prefix === '' || prefix === 'functions' ? asText(name) : `${prefix}__${asText(name)}`;
}

export function readOutputItem(item: JsonObject): ReplyPart {
  const type = asText(item.type ?? 'message');
  if (type === 'message') {
    const text = asBlocks(item.content).map((block) => asText(block.text ?? block.refusal));
    return { type: 'text', text: text.join(''), ...identityOf(item) };
  }
  const id = asText(item.call_id ?? item.id) || newId('call_');
  if (type === 'function_call' || type === 'custom_tool_call') {
    const args = type === 'function_call' ? readArguments(item.arguments) : customArguments(item.input);
    return { type: 'tool_call', id, name: flatName(item.namespace, item.name), arguments: args, ...identityOf(item) };
  }
  // The API's own kinds of call that the client carries out, such as shell_call and apply_patch_call.
  if (type.endsWith('_call') && item.call_id) {
    const args = readArguments(item.action ?? item.operation ?? item.arguments);
    return { type: 'tool_call', id, name: type.replace(/_call$/, ''), arguments: args, opaque: { api, data: item } };
  }
  // OpenAI gives only a summary of the reasoning. Servers of open models give the text itself.
  const summary = [...asObjects(item.summary), ...asObjects(item.content)].map((block) => asText(block.text));
  return { type: 'reasoning', text: summary.join('\n'), opaque: { api, data: item } };
}

/** The provider accepts a reasoning item only beside the item that followed it, which it knows by id. */
function identityOf({ id, phase }: JsonObject): Pick<ReplyPart, 'opaque'> {
  return id ? { opaque: { api, data: phase ? { id, phase } : { id } } } : {};
}

export function writeOutputItems(parts: ReplyPart[], request: JsonObject): Written[] {
  const tools = offeredTools(request);
  return parts.flatMap((part): Written[] => {
    const kept = part.opaque?.api === api ? part.opaque.data : {};
    if (kept.type) return [kept];
    if (part.type === 'reasoning') return [];
    const item = part.type === 'text' ? writeMessage(part.text) : writeCall(part, tools);
    return [{ ...item, status: 'completed', ...kept }];
  });
}

/** An earlier reply, for the provider: only the ids that it gave itself go back. */
export function writeInputItems(parts: ReplyPart[]): Written[] {
  return parts.flatMap((part) =>
    writeOutputItems([part], {}).map((item) => (part.opaque?.api === api ? item : { ...item, id: undefined })),
  );
}

function writeMessage(text: string): Written {
  const content = [{ type: 'output_text', text, annotations: [] }];
  return { id: newId('msg_'), type: 'message', role: 'assistant', content };
}

function writeCall(call: ToolCallPart, tools: OfferedTool[]): Written {
  const tool = tools.find(({ name }) => name === call.name);
  const target = { call_id: call.id, name: tool?.spec.name ?? call.name, namespace: tool?.namespace };
  const args = tryParseJson(call.arguments);
  if (tool?.spec.type === 'custom') {
    return { id: newId('ctc_'), type: 'custom_tool_call', ...target, input: asObject(args).input ?? call.arguments };
  }
  if (tool?.spec.type === 'tool_search') {
    return { id: newId('tsc_'), type: 'tool_search_call', call_id: call.id, execution: 'client', arguments: args };
  }
  return { id: newId('fc_'), type: 'function_call', ...target, arguments: call.arguments };
}
