import type { Json, JsonObject } from '../../../schemas/json.ts';
import { type Loose, listOf, objectOf, pick } from '../loose.ts';

/**
 * A UI message of the AI SDK holds all of a turn's replies, and each call together with its result. This gives a chat
 * message for each reply, or undefined for anything else.
 */
export function fromUiMessage(value: Loose): JsonObject[] | undefined {
  const { parts, toolInvocations, content, ...rest } = objectOf(value);
  const all = parts
    ? listOf(parts)
    : [...listOf(toolInvocations).map((call) => ({ toolInvocation: call })), { text: content ?? '' }];
  if (!all.some(invocationIn)) return undefined;
  const replies: Json[][] = [[]];
  let hasCalled = false;
  for (const part of all) {
    const call = invocationIn(part);
    if (hasCalled && !call) replies.push([]);
    hasCalled = call !== undefined;
    replies.at(-1)?.push(...(call ? callParts(call) : [part]));
  }
  return replies.map((reply) => ({ ...rest, parts: reply }));
}

function invocationIn(part: Json): JsonObject | undefined {
  const fields = objectOf(objectOf(part).toolInvocation ?? part);
  return 'toolCallId' in fields && 'state' in fields ? fields : undefined;
}

function callParts(call: JsonObject): JsonObject[] {
  const names = {
    toolCallId: call.toolCallId ?? null,
    toolName: call.toolName ?? String(call.type).replace(/^tool-/, ''),
  };
  const output = pick(call, 'output', 'result', 'errorText');
  return [
    { type: 'tool-call', ...names, input: pick(call, 'input', 'args', 'rawInput') ?? null },
    ...(output === undefined
      ? []
      : [{ type: 'tool-result', ...names, output, isError: call.state === 'output-error' }]),
  ];
}
