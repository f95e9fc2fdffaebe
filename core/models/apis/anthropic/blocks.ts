import { isObject, type JsonObject, tryParseJson } from '../../../schemas/json.ts';
import type { ReplyPart } from '../../../schemas/model.ts';
import { asBlocks, asText, newId, readArguments, type Written } from '../wire.ts';

const api = 'anthropic-messages';

export function readAssistantBlocks(content: unknown): ReplyPart[] {
  return asBlocks(content).map(readBlock);
}

function readBlock(block: JsonObject): ReplyPart {
  if (block.type === 'text') return { type: 'text', text: asText(block.text) };
  if (block.type === 'tool_use') {
    const id = asText(block.id) || newId('toolu_');
    return { type: 'tool_call', id, name: asText(block.name), arguments: readArguments(block.input) };
  }
  // Thinking, and whatever else the provider did by itself, goes back to it as it came.
  return { type: 'reasoning', text: asText(block.thinking), opaque: { api, data: block } };
}

export function writeAssistantBlocks(parts: ReplyPart[]): Written[] {
  return parts.flatMap((part): Written[] => {
    if (part.type === 'text') return writeText(part.text);
    if (part.type === 'reasoning') return part.opaque?.api === api ? [part.opaque.data] : [];
    const parsed = tryParseJson(part.arguments);
    const input = isObject(parsed) ? parsed : { invalid_json: part.arguments };
    return [{ type: 'tool_use', id: part.id, name: part.name, input }];
  });
}

/** The API refuses a blank text block. */
export function writeText(text: string): Written[] {
  return /\S/.test(text) ? [{ type: 'text', text }] : [];
}
