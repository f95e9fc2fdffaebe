import type { JsonObject } from '../schemas/json.ts';
import {
  type ContentPart,
  type MeteredReply,
  type ModelRequest,
  NO_USAGE,
  type ReplyPart,
  type ToolResultPart,
} from '../schemas/model.ts';
import { costOf } from './prices.ts';

export const CHARACTERS_PER_TOKEN = 4;
/** A PDF's pages are not counted, so it is taken for one image. */
const TOKENS_PER_IMAGE = 1600;

export function estimateInputTokens({ system = '', tools, messages }: ModelRequest): number {
  const fixed = (system.length + JSON.stringify(tools).length) / CHARACTERS_PER_TOKEN;
  return Math.ceil(messages.reduce((sum, message) => sum + tokensIn(message.parts), fixed));
}

export function estimateOutputTokens(parts: ReplyPart[]): number {
  return Math.ceil(tokensIn(parts));
}

/** Stands in for the usage of a call whose reply reports none. */
export function estimateOf(input: number, output: number, price: JsonObject | undefined): MeteredReply['estimate'] {
  return { tokens: input + output, cost_usd: costOf({ ...NO_USAGE, input, output }, price) };
}

function tokensIn(parts: (ContentPart | ReplyPart | ToolResultPart)[]): number {
  return parts.reduce((sum, part) => {
    if (part.type === 'image' || part.type === 'document') return sum + TOKENS_PER_IMAGE;
    if (part.type === 'tool_result') return sum + tokensIn(part.content);
    return sum + (part.type === 'tool_call' ? part.name + part.arguments : part.text).length / CHARACTERS_PER_TOKEN;
  }, 0);
}
