import { isObject, type Json } from '../../../schemas/json.ts';
import type { ToolDefinition } from '../../../schemas/tool-definition.ts';
import { decoded, type Loose, listOf, objectOf, pick, stringOf } from '../loose.ts';

const SCHEMA_KEYS = ['parameters', 'input_schema', 'inputSchema', 'parameters_json_schema', 'parametersJsonSchema'];

/** The tools on offer to a model, as OpenAI, Anthropic, Gemini, the AI SDK and the span conventions list them. */
export function definitionsIn(tools: Loose): ToolDefinition[] {
  return listOf(decoded(tools)).flatMap((item) => {
    const outer = objectOf(decoded(objectOf(objectOf(item).tool).json_schema ?? item));
    const group = pick(outer, 'function_declarations', 'functionDeclarations');
    if (group) return definitionsIn(group);
    const tool = objectOf(outer.function ?? outer);
    const name = stringOf(tool.name);
    const schema = withLowerCaseTypes(decoded(pick(tool, ...SCHEMA_KEYS)) ?? null);
    const parameters = isObject(schema) && schema.type === 'object' ? schema : undefined;
    const description = stringOf(tool.description);
    return name && (description || parameters) ? [{ name, description, parameters }] : [];
  });
}

/** Gemini writes JSON Schema's types in capitals. */
function withLowerCaseTypes(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(withLowerCaseTypes);
  if (!isObject(schema)) return schema;
  return Object.fromEntries(
    Object.entries(schema).map(([key, value]) => [
      key,
      key === 'type' && typeof value === 'string' ? value.toLowerCase() : withLowerCaseTypes(value),
    ]),
  );
}
