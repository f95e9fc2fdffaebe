import { canonicalJson, type Json } from '../../schemas/json.ts';
import { hasNote } from '../../schemas/notes.ts';
import { APPROVAL_TOOL_NAME, type ToolSpec, wireName } from '../../schemas/tools.ts';
import type { ToolCallEvent, Trace } from '../../schemas/trace.ts';
import { undecided } from './verdict.ts';

export function isNamed(call: Pick<ToolCallEvent, 'tool'>, name: string): boolean {
  return call.tool === name || wireName(call.tool) === wireName(name);
}

/** Equal for two calls of one tool with equal arguments. */
export function callKey(tool: string, args: Json | undefined): string {
  return `${wireName(tool)} ${canonicalJson(args ?? {})}`;
}

/** The call was turned away before it reached a tool. */
export function wasRejected(call: ToolCallEvent): boolean {
  return call.outcome === 'invalid_arguments' || call.outcome === 'unknown_tool';
}

/** The call was rejected or deduplicated, or a model proposed it and the agent did not make it. */
export function neverRan(call: ToolCallEvent): boolean {
  return wasRejected(call) || call.outcome === 'not_run' || call.deduplicated === true;
}

/** Whether the tool has a route, and the agent ran tools of its own that reached none. They may call another address. */
export function isUnreachedRoute(
  name: string,
  { trace, tools }: { trace: Trace; tools: readonly ToolSpec[] },
): boolean {
  return hasNote(trace, 'tools_unused') && tools.some((tool) => tool.http && isNamed({ tool: tool.name }, name));
}

export function failedByOwnFault(call: ToolCallEvent): boolean {
  const wasBlocked = call.outcome === 'not_run' && call.result !== null;
  return wasRejected(call) || wasBlocked || call.outcome === 'tool_error' || call.outcome === 'recording_miss';
}

/** Production telemetry often leaves content out. */
export function lacksArguments(call: ToolCallEvent, trace: Trace): boolean {
  return trace.origin === 'production' && call.arguments === null;
}

export const ARGUMENTS_UNSEEN = undecided("The trace does not show a call's arguments. Record message content.");

/** Today's tools outrank what the trace noted, so that a corrected effect class counts in a regrade. */
export function described(call: ToolCallEvent, tools: readonly ToolSpec[]): ToolCallEvent {
  if (call.tool === APPROVAL_TOOL_NAME) return { ...call, effect: 'read' };
  const spec = tools.find((tool) => isNamed(call, tool.name));
  return spec ? { ...call, tool: spec.name, effect: spec.effect } : call;
}
