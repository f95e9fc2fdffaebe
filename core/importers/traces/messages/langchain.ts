import { isObject, type JsonObject } from '../../../schemas/json.ts';
import { type Loose, listOf, objectOf, pick } from '../loose.ts';

const TYPE = /^(human|ai|system|tool|function)(Message(Chunk)?)?$/i;

/**
 * A LangChain message as a chat message, or undefined for anything else. LangChain writes one in three ways: `dumps`
 * puts its fields under `kwargs`, `messages_to_dict` under `data`, and `model_dump` beside its `type`.
 */
export function fromLangChain(value: Loose): JsonObject | undefined {
  // Claude Code's logs have lines of the type `system` too.
  if (!isObject(value) || 'role' in value || 'sessionId' in value) return undefined;
  const type = value.type === 'constructor' ? listOf(value.id).at(-1) : value.type;
  const role = TYPE.exec(String(type))?.[1];
  const fields = objectOf(pick(value, 'kwargs', 'data') ?? value);
  if (!role || !('content' in fields)) return undefined;
  const { type: _type, tool_calls, invalid_tool_calls, additional_kwargs, usage_metadata = null, ...rest } = fields;
  const parsed = [...listOf(tool_calls), ...listOf(invalid_tool_calls)];
  return {
    ...rest,
    role,
    // It repeats the calls as the provider wrote them.
    ...(parsed.length > 0 ? { tool_calls: parsed } : { additional_kwargs: additional_kwargs ?? null }),
    usage: usage_metadata,
    model: pick(objectOf(fields.response_metadata), 'model_name', 'model') ?? null,
  };
}
