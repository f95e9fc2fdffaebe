import { isObject, type JsonObject } from '../../../schemas/json.ts';
import type { Usage } from '../../../schemas/model.ts';
import { type Loose, numberOf, objectOf, pick } from '../loose.ts';

/** Each count under the names that ATIF, OpenAI, Anthropic and the span conventions give it. */
const NAMES: Record<keyof Usage, string[]> = {
  input: [
    'prompt_tokens',
    'input_tokens',
    'gen_ai.usage.input_tokens',
    'gen_ai.usage.prompt_tokens',
    'llm.token_count.prompt',
    'ai.usage.inputTokens',
    'ai.usage.promptTokens',
    'ai.usage.tokens',
  ],
  output: [
    'completion_tokens',
    'output_tokens',
    'gen_ai.usage.output_tokens',
    'gen_ai.usage.completion_tokens',
    'llm.token_count.completion',
    'ai.usage.outputTokens',
    'ai.usage.completionTokens',
  ],
  cache_read: [
    'cached_tokens',
    'cached_input_tokens',
    'cache_read',
    'cache_read_input_tokens',
    'gen_ai.usage.cache_read.input_tokens',
    'gen_ai.usage.cache_read_input_tokens',
    'gen_ai.usage.details.cache_read_tokens',
    'llm.token_count.prompt_details.cache_read',
    'ai.usage.cachedInputTokens',
  ],
  cache_write: [
    'cache_write_tokens',
    'cache_write_input_tokens',
    'cache_creation_input_tokens',
    'gen_ai.usage.cache_write.input_tokens',
    'gen_ai.usage.cache_creation.input_tokens',
    'gen_ai.usage.cache_creation_input_tokens',
    'gen_ai.usage.details.cache_write_tokens',
    'llm.token_count.prompt_details.cache_write',
    'cache_creation',
  ],
  reasoning: [
    'reasoning_tokens',
    'reasoning_output_tokens',
    'reasoning',
    'gen_ai.usage.reasoning.output_tokens',
    'llm.token_count.completion_details.reasoning',
    'ai.usage.reasoningTokens',
  ],
};

const ANTHROPIC_NAMES = ['cache_read_input_tokens', 'cache_creation_input_tokens'];

/** A usage object, with the counts of its groups of details beside its own. */
export function flattenedUsage(usage: Loose): JsonObject {
  return Object.assign({}, objectOf(usage), ...Object.values(objectOf(usage)).filter(isObject));
}

/** No request has an empty prompt, so a count of zero means that the counts were withheld. */
export function usageIn(fields: JsonObject): Usage | undefined {
  const tokens = (kind: keyof Usage): number => numberOf(pick(fields, ...NAMES[kind])) ?? 0;
  const cached = tokens('cache_read') + tokens('cache_write');
  // Anthropic leaves cached tokens out of the input, and some producers follow it under other names.
  const isAnthropic = !('prompt_tokens' in fields) && ANTHROPIC_NAMES.some((name) => name in fields);
  const input = tokens('input') + (isAnthropic || tokens('input') < cached ? cached : 0);
  if (input === 0) return undefined;
  return {
    input,
    output: tokens('output'),
    cache_read: tokens('cache_read'),
    cache_write: tokens('cache_write'),
    reasoning: tokens('reasoning'),
  };
}
