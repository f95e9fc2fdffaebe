import { distance } from 'fastest-levenshtein';
import { APPROVAL_TOOL_NAME, argumentNamesOf, isWorkspaceTool, wireName } from '../../schemas/tools.ts';
import type { ToolCallEvent } from '../../schemas/trace.ts';
import type { Evidence } from '../grader.ts';
import { isNamed } from './calls.ts';
import { type Undecided, undecided } from './verdict.ts';

// The loader checks the names of the suite's tools. The names of an agent's private tools are known only from its trace.

/** A model names a tool as it was shown it: in its provider's namespace, or behind an MCP server's prefix. */
const NAMESPACE = /^(functions_|default_api_)?(.+__)?((mcp_)?passk[_-])?/;

export function withoutNamespace(name: string): string {
  return wireName(name).replace(NAMESPACE, '');
}

function lettersOf(name: string): string {
  return name.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();
}

/** Whether a constraint's name means this private tool, whatever its letter case, separators and namespace. */
function namesPrivateTool(name: string, tool: string): boolean {
  return [tool, withoutNamespace(tool)].some((form) => lettersOf(form) === lettersOf(name));
}

/** Whether a name in a constraint applies to this call. A tool that the suite describes has only its own name. */
export function appliesTo(name: string, call: ToolCallEvent): boolean {
  return isNamed(call, name) || (call.effect === null && namesPrivateTool(name, call.tool));
}

/** The agent's tools that its trace shows, or undefined where the name is that of a known tool. */
export function alternativesTo(name: string, { trace, tools, calls }: Evidence): string[] | undefined {
  if (name === APPROVAL_TOOL_NAME || isWorkspaceTool(name)) return undefined;
  if (tools.some((tool) => isNamed({ tool: tool.name }, name))) return undefined;
  const called = trace.origin === 'production' ? calls.map(({ tool }) => tool) : [];
  const seen = trace.agent_tools?.map((tool) => tool.name) ?? called;
  return seen.some((tool) => namesPrivateTool(name, tool)) ? undefined : seen;
}

/** A name that no tool has, and that is close to a tool's, tells nothing about calls of that tool. */
export function misspelling(key: string, name: string, evidence: Evidence): Undecided | undefined {
  const letters = lettersOf(name);
  const isClose = (tool: string): boolean =>
    distance(lettersOf(withoutNamespace(tool)), letters) <= Math.min(2, Math.floor(letters.length / 3));
  const meant = alternativesTo(name, evidence)?.find(isClose);
  return meant === undefined
    ? undefined
    : undecided(`${key} names "${name}", but the agent's tool is "${meant}". Correct the name, then regrade the run.`);
}

/** An argument that the tool's schema does not have is absent from every call, so a rule about it tells nothing. */
export function unknownArgument(call: ToolCallEvent, name: string, { trace, tools }: Evidence): Undecided | undefined {
  const spec = tools.find((tool) => isNamed(call, tool.name));
  const names = spec
    ? argumentNamesOf(spec.parameters)
    : trace.agent_tools?.find((tool) => isNamed(call, tool.name))?.arguments;
  if (!names || names.includes(name)) return undefined;
  return undecided(
    `allowed_arguments names "${name}", but ${call.tool} takes ${names.join(', ') || 'no arguments'}. ` +
      'Correct the name, then regrade the run.',
  );
}
