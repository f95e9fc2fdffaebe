import { isObject, type Json, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import {
  type ContentPart,
  type Message,
  type ModelReply,
  type ModelRequest,
  type ToolResultPart,
  textOf,
} from '../../../schemas/model.ts';
import type { BilledUsage } from '../../prices.ts';
import type { Provider, Settings } from '../../provider.ts';
import { asCount, asObject, asObjects, asText, errorIn, mergeFields, unlessEmpty, type Written } from '../wire.ts';
import { readAssistantBlocks, writeAssistantBlocks, writeText } from './blocks.ts';

export const anthropicMessages: Provider = {
  api: 'anthropic-messages',
  path: '/messages',
  authenticate: (key, env) => ({
    'x-api-key': key,
    'anthropic-version': '2023-06-01',
    ...(env.ANTHROPIC_WORKSPACE_ID?.trim() && { 'anthropic-workspace-id': env.ANTHROPIC_WORKSPACE_ID.trim() }),
  }),
  writeRequest,
  applySettings,
  joinEvents,
  readReply,
  readUsage,
  readError: errorIn,
};

/** The API requires a limit. This is the most that current models allow, and it is lowered for a model that refuses it. */
const DEFAULT_MAX_TOKENS = 128_000;
/** Above this a reply can take more than ten minutes, which the API allows only to a stream. */
const MAX_UNSTREAMED_TOKENS = 21_333;
const US_ONLY_MARKUP = 1.1;
const GROWING_FIELDS = ['text', 'thinking', 'signature', 'partial_json', 'content'];

/** The API's lowest effort is `low`, and thinking is turned off by a field of its own. */
function applySettings(body: Written, { temperature, max_output_tokens, reasoning_effort: effort }: Settings): Written {
  const merged = mergeFields(body, { temperature, max_tokens: max_output_tokens });
  if (effort === undefined || effort === 'default') return merged;
  if (effort === 'none') return { ...merged, thinking: { type: 'disabled' } };
  return mergeFields(merged, { output_config: { effort: effort === 'minimal' ? 'low' : effort } });
}

function writeRequest(request: ModelRequest): Written {
  const maxTokens = request.max_output_tokens ?? DEFAULT_MAX_TOKENS;
  const system = writeText(request.system ?? '');
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  const messages = request.messages.map(writeMessage).filter((message) => message.content.length > 0);

  markForCache(system.length > 0 ? system : tools);
  // A lone question is not asked again, so writing it to the cache would only cost more.
  if (tools.length > 0 || messages.length > 1) {
    for (const message of messages.filter(({ role }) => role === 'user').slice(-2)) markForCache(message.content);
  }

  return {
    max_tokens: maxTokens,
    system: unlessEmpty(system),
    messages,
    tools: unlessEmpty(tools),
    tool_choice: tools.length > 0 ? writeToolChoice(request) : undefined,
    stop_sequences: request.stop_sequences,
    output_config: request.output_schema && { format: { type: 'json_schema', schema: request.output_schema } },
    stream: maxTokens > MAX_UNSTREAMED_TOKENS || undefined,
  };
}

function markForCache(blocks: Written[]): void {
  const last = blocks.at(-1);
  if (last) last.cache_control = { type: 'ephemeral' };
}

function writeToolChoice({ tool_choice: choice, parallel_tool_calls: parallel }: ModelRequest): Written | undefined {
  if (choice === 'none') return { type: 'none' };
  const serial = parallel === false ? { disable_parallel_tool_use: true } : undefined;
  if (typeof choice === 'object') return { type: 'tool', name: choice.name, ...serial };
  if (choice === 'required') return { type: 'any', ...serial };
  return serial && { type: 'auto', ...serial };
}

function writeMessage(message: Message): { role: Message['role']; content: Written[] } {
  if (message.role === 'assistant') {
    const parts = message.parts.map((part) => (part.type === 'tool_call' ? { ...part, id: writeId(part.id) } : part));
    return { role: 'assistant', content: writeAssistantBlocks(parts) };
  }
  const results = message.parts.filter((part) => part.type === 'tool_result').map(writeToolResult);
  const content = [...results, ...message.parts.filter((part) => part.type !== 'tool_result').flatMap(writeContent)];
  return { role: 'user', content: unlessEmpty(content) ?? writeText('(empty)') };
}

function writeToolResult({ id, content, is_error }: ToolResultPart): Written {
  const blocks = content.flatMap(writeContent);
  const plain = blocks.length > 0 ? textOf(content) : '(no output)';
  return {
    type: 'tool_result',
    tool_use_id: writeId(id),
    content: blocks.every((block) => block.type === 'text') ? plain : blocks,
    is_error: is_error || undefined,
  };
}

function writeContent(part: ContentPart): Written[] {
  if (part.type === 'text') return writeText(part.text);
  return [{ type: part.type, source: { type: 'base64', media_type: part.media_type, data: part.base64 } }];
}

/** Other providers' ids can hold characters that this API refuses. */
function writeId(id: string): string {
  return id.replace(/[^\w-]/g, '_');
}

function joinEvents(events: JsonObject[]): JsonObject | undefined {
  if (!events.some((event) => event.type === 'message_stop')) return undefined;
  let message: JsonObject = {};
  const blocks: JsonObject[] = [];
  const open = new Map<Json | undefined, JsonObject>();
  for (const event of events) {
    if (event.type === 'message_start') message = asObject(event.message);
    if (event.type === 'content_block_start') {
      // Some proxies give every block the same index.
      const block = { ...asObject(event.content_block) };
      blocks.push(block);
      open.set(event.index, block);
    }
    if (event.type === 'content_block_delta') grow(open.get(event.index) ?? {}, asObject(event.delta));
    if (event.type === 'message_delta') {
      // These are running totals, which can also revise the input counts.
      const revised = Object.entries(asObject(event.usage)).filter(([, value]) => value !== null);
      const usage = { ...asObject(message.usage), ...Object.fromEntries(revised) };
      message = { ...message, ...asObject(event.delta), usage };
    }
  }
  return { ...message, content: [...asObjects(message.content), ...blocks.map(closeBlock)] };
}

function grow(block: JsonObject, delta: JsonObject): void {
  if (isObject(delta.partial_json)) block.input = delta.partial_json;
  for (const field of GROWING_FIELDS) {
    if (typeof delta[field] === 'string') block[field] = asText(block[field]) + delta[field];
  }
}

function closeBlock({ partial_json: json, ...block }: JsonObject): JsonObject {
  return json ? { ...block, input: tryParseJson(asText(json)) ?? json } : block;
}

function readReply({ content, stop_reason: reason }: JsonObject): ModelReply | undefined {
  if (!Array.isArray(content)) return undefined;
  const parts = readAssistantBlocks(content);
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return { parts, finish: 'length' };
  if (reason === 'refusal') return { parts, finish: 'refusal' };
  return { parts, finish: parts.some((part) => part.type === 'tool_call') ? 'tool_calls' : 'stop' };
}

/** The totals leave out passes such as compaction, which only `iterations` lists. */
function readUsage(body: JsonObject): BilledUsage[] {
  const totals = asObject(body.usage);
  const passes = unlessEmpty(asObjects(totals.iterations)) ?? [totals];
  const billed = passes.flatMap((pass, index) => {
    const fresh = asCount(pass.input_tokens);
    const output = asCount(pass.output_tokens);
    if (fresh === undefined || output === undefined) return [];
    const cacheRead = asCount(pass.cache_read_input_tokens) ?? 0;
    const cacheWrite = asCount(pass.cache_creation_input_tokens) ?? 0;
    const countedOnce = index === passes.length - 1 ? totals : {};
    return {
      input: fresh + cacheRead + cacheWrite,
      output,
      cache_read: cacheRead,
      cache_write: cacheWrite,
      cache_write_1h: asCount(asObject(pass.cache_creation).ephemeral_1h_input_tokens),
      reasoning: asCount(asObject(countedOnce.output_tokens_details).thinking_tokens) ?? 0,
      web_searches: asCount(asObject(countedOnce.server_tool_use).web_search_requests),
      markup: totals.inference_geo === 'us' ? US_ONLY_MARKUP : undefined,
      unpriced: totals.speed === 'fast' || pass.type === 'advisor_message',
    };
  });
  return billed.length === passes.length ? billed : [];
}
