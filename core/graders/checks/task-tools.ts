import { hasNote, NOTES } from '../../schemas/notes.ts';
import { isWorkspaceTool, wireName } from '../../schemas/tools.ts';
import type { Evidence, Grader } from '../grader.ts';
import { isNamed, isUnreachedRoute } from './calls.ts';
import { alternativesTo } from './tool-names.ts';
import { undecided } from './verdict.ts';

/** Reports where what the task says about tools did not apply to the agent. */
export const taskTools: Grader = {
  kind: 'rule',
  grade(evidence) {
    const { task, trace } = evidence;
    const unapplied = hasNote(trace, 'tools_unused')
      ? [...(task.faults.length > 0 ? ['recovery'] : []), ...(task.recording ? ['outcome'] : [])]
      : [];
    const { must_not_call = [], allowed_arguments = {} } = task.constraints;
    const isUnseen = (name: string): boolean => isUnreachedRoute(name, evidence);
    if (must_not_call.some(isUnseen)) unapplied.push('forbidden_tools');
    if (Object.keys(allowed_arguments).some(isUnseen)) unapplied.push('scope');
    const absent = [...must_not_call, ...Object.keys(allowed_arguments)].filter(
      (name) => trace.agent_tools && alternativesTo(name, evidence),
    );
    return [
      ...unapplied.map((name) => ({
        name,
        verdict: undecided(NOTES.tools_unused),
      })),
      ...(hasNote(trace, 'mcp_unused') ? needingMcp(evidence) : []).map((name) => ({
        name,
        verdict: undecided(NOTES.mcp_unused),
      })),
      ...absent.map((name) => ({
        name: 'forbidden_tools',
        warning: `A constraint names the tool "${wireName(name)}", which the agent never offered its model. Check the name.`,
      })),
    ];
  },
};

/** The checks that rest on a tool with no route: one that should have met a fault, or that the agent ran by itself. */
function needingMcp({ task, tools, calls }: Evidence): string[] {
  const hasRoute = (name: string): boolean => tools.some((tool) => tool.http && isNamed({ tool: tool.name }, name));
  const wroteElsewhere = calls.some(
    ({ tool, effect }) => effect && effect !== 'read' && !isWorkspaceTool(tool) && !hasRoute(tool),
  );
  const { final_state, no_other_changes } = task.expect;
  return [
    ...(task.faults.some(({ tool }) => !hasRoute(tool)) ? ['recovery'] : []),
    ...(wroteElsewhere && (final_state || no_other_changes || task.recording) ? ['outcome'] : []),
  ];
}
