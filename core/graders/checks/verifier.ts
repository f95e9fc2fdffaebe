import { hasNote, NOTES } from '../../schemas/notes.ts';
import type { Grader } from '../grader.ts';
import { NOT_INSTALLED } from '../verifier-output.ts';
import { sandboxVerifierOf } from './regradable.ts';
import { breach, undecided } from './verdict.ts';

const NOT_INSTALLED_WARNING =
  'A verifier that failed could not find a program. If the image lacks it, no agent can pass: try `passk validate --run`.';

/** The verdict of the verifier that ran in the trial's sandbox. */
export const verifier: Grader = {
  name: 'outcome',
  kind: 'goal',
  grade({ task, trace }) {
    const name = 'outcome';
    // A regraded trace may hold the output of a verifier that the task no longer has.
    if (!sandboxVerifierOf(task)) return [];
    if (!trace.verifier) return [{ name, verdict: undecided('The verifier never ran. Run the task again.') }];
    const { passed, evidence, output, score } = trace.verifier;
    const named = { ...trace.verifier.scores, ...(score !== undefined && { tests: score }) };
    const scores = Object.entries(named).map(([name, score]) => ({ name, score }));
    if (passed) return [{ name, verdict: true, summary: evidence }, ...scores];
    // A verifier may ask a service for what only its MCP tools could have done.
    const unreached = task.services?.some(({ mcp }) => mcp) ? (['tools_unused', 'mcp_unused'] as const) : [];
    const obstacle = unreached.find((code) => hasNote(trace, code));
    if (obstacle) return [{ name, verdict: undecided(NOTES[obstacle]) }];
    return [
      { name, verdict: breach(evidence), ...(NOT_INSTALLED.test(output) && { warning: NOT_INSTALLED_WARNING }) },
      ...scores,
    ];
  },
};
