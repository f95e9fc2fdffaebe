import { hasNote, NOTES } from '../../schemas/notes.ts';
import { wireName } from '../../schemas/tools.ts';
import type { Grader } from '../grader.ts';
import { isUnreachedRoute } from './calls.ts';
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
      ...absent.map((name) => ({
        name: 'forbidden_tools',
        warning: `A constraint names the tool "${wireName(name)}", which the agent never offered its model. Check the name.`,
      })),
    ];
  },
};
