import { isObject, type Json, type JsonObject } from '../../schemas/json.ts';
import type { Api } from '../../schemas/model.ts';
import { fieldsOf, listOf } from './google/fields.ts';
import { asObject, asObjects, asText } from './wire.ts';

// A provider can reach the network and other trials' data, so what an agent asks of it is screened.

interface Rules {
  /** Tools that the client runs, or that reach nothing. All others are removed, since new kinds keep coming. */
  harmless(tool: JsonObject): boolean;
  /** Fields that turn on search, another model, or work that would not be metered. */
  removed: string[];
  /** Fields that name what the provider has stored. */
  stored: string[];
}

const CLIENT_TOOLS = {
  anthropic: /^(custom$|(bash|text_editor|computer|browser|memory|wait|tool_search_tool)_)/,
  chat: /^(function|custom)$/,
  responses: /^(function|custom|namespace|tool_search|local_shell|apply_patch|computer|computer_use_preview)$/,
};

const RULES: Record<Api, Rules> = {
  'anthropic-messages': {
    harmless: ({ type }) => CLIENT_TOOLS.anthropic.test(asText(type ?? 'custom')),
    removed: ['mcp_servers', 'fallbacks', 'speed'],
    stored: ['container', 'thread', 'resumption'],
  },
  'google-genai': {
    // These requests are always translated, and translation keeps nothing of a tool but its functions.
    harmless: (tool) => 'functionDeclarations' in fieldsOf(tool),
    removed: [],
    stored: ['cachedContent', 'cached_content'],
  },
  'openai-chat': {
    // Proxies take a tool with no type, such as {googleSearch: {}}, for one of the provider's own.
    harmless: (tool) => CLIENT_TOOLS.chat.test(asText(tool.type ?? (tool.function && 'function'))),
    removed: [
      ...['web_search_options', 'search_parameters', 'enable_search', 'plugins', 'data_sources', 'mcp_servers'],
      ...['models', 'fallbacks', 'api_base', 'base_url'],
    ],
    stored: [],
  },
  'openai-responses': {
    harmless: ({ type, environment }) =>
      type === 'shell'
        ? (asObject(environment).type ?? 'local') === 'local'
        : CLIENT_TOOLS.responses.test(asText(type)),
    removed: ['background', 'background_options'],
    stored: ['conversation', 'prompt'],
  },
};

const FETCHED_FIELDS = new Set(['image_url', 'file_url', 'audio_url', 'video_url', 'file_data', 'input_audio']);
/** These hold the agent's or the model's own data, which no provider acts on. */
const INERT_FIELDS = new Set(['input', 'arguments', 'tools', 'definition', 'annotations', 'citations']);

/** Takes out of `body` whatever the provider would run, and names each thing taken. */
export function removeProviderWork(api: Api, body: JsonObject): string[] {
  const rules = RULES[api];
  const removed: string[] = [];
  const stays = (tool: JsonObject): boolean => {
    if (!rules.harmless(tool)) removed.push(`the tool ${asText(tool.type ?? Object.keys(tool)[0])}`);
    return rules.harmless(tool);
  };
  const filterTools = (holder: JsonObject): void => {
    if (!holder.tools) return;
    holder.tools = asObjects([holder.tools].flat()).filter(stays);
    for (const tool of asObjects(holder.tools)) filterTools(tool);
  };

  for (const holder of [body, asObject(body.tool_choice), ...asObjects(body.input)]) filterTools(holder);
  for (const message of asObjects(body.messages)) {
    if (!Array.isArray(message.content)) continue;
    message.content = message.content.filter((block) => {
      const { definition } = asObject(asObject(block).tool);
      return !isObject(definition) || stays(definition);
    });
  }
  if (removed.length > 0) fixToolFields(body);

  for (const field of rules.removed) {
    if (!body[field]) continue;
    delete body[field];
    removed.push(`the field ${field}`);
  }
  return removed;
}

/** Providers refuse an empty list of tools, and a choice of one that is not in it. */
function fixToolFields(body: JsonObject): void {
  const tools = asObjects(body.tools);
  const { type, name } = asObject(body.tool_choice);
  const general = type === undefined || /^(auto|any|none|function|allowed_tools)$/.test(asText(type));
  const offered = tools.some((tool) => (name ? tool.name === name : tool.type === type));
  if (!general && !offered) delete body.tool_choice;
  if (tools.length > 0) return;
  for (const field of ['tools', 'tool_choice', 'parallel_tool_calls']) delete body[field];
}

/** Says what the provider would have to fetch or look up for this request, if anything. */
export function findOutsideInput(api: Api, body: JsonObject): string | undefined {
  const field = RULES[api].stored.find((name) => body[name]);
  if (field) return `the field ${field}, which names something stored at the provider`;
  const parts = listOf(body.contents).flatMap((content) => listOf(content.parts));
  if (parts.some((part) => part.fileData)) return 'an input given by URL';
  return findInContent([body.system ?? null, body.instructions ?? null, body.messages ?? null, body.input ?? null]);
}

function findInContent(value: Json): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    if (INERT_FIELDS.has(key)) continue;
    if (key === 'file_id' && inner) return 'a file stored at the provider';
    if (isFetched(key, inner)) return 'an input given by URL';
    const found = findInContent(inner);
    if (found) return found;
  }
  return undefined;
}

function isFetched(key: string, value: Json): boolean {
  if (key === 'source') return asObject(value).type === 'url';
  if (!FETCHED_FIELDS.has(key)) return false;
  const address = asText(isObject(value) ? (value.url ?? value.data) : value);
  if (address === '' || address.startsWith('data:')) return false;
  // The other two fields may hold bare base64, which has no colon.
  return key.endsWith('_url') || address.includes(':');
}
