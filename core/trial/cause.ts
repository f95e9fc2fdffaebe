import { canonicalJson, type Json } from '../schemas/json.ts';
import type { ToolCallEvent } from '../schemas/trace.ts';
import type { RoutedCall } from '../tools/routes/router.ts';

/** Enough of a call's arguments to tell it from the calls beside it. */
const COMPARED_LENGTH = 2_000;

/**
 * Which of a reply's unanswered calls made a request. No request says so. Among several, it is the one that shares the
 * most words with the request, and then the first that has made none. No check depends on the choice.
 */
export function likeliestCause(
  calls: readonly ToolCallEvent[],
  { name, args }: RoutedCall,
  hasRequests: (call: ToolCallEvent) => boolean,
): ToolCallEvent | undefined {
  if (calls.length < 2) return calls[0];
  const words = wordsIn(name, args);
  const scores = calls.map(
    (call) =>
      [...wordsIn(call.tool, call.arguments)].filter((word) => words.has(word)).length - (hasRequests(call) ? 0.5 : 0),
  );
  return calls[scores.indexOf(Math.max(...scores))];
}

function wordsIn(name: string, args: Json): Set<string> {
  const text = `${name.replace(/(?=\p{Lu})/gu, ' ')} ${canonicalJson(args).slice(0, COMPARED_LENGTH)}`;
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}
