import { expectedCallsOf } from '../../schemas/expect.ts';
import type { JsonObject } from '../../schemas/json.ts';
import { NOTES } from '../../schemas/notes.ts';
import type { ToolCallEvent } from '../../schemas/trace.ts';
import { defineCheck } from '../grader.ts';
import { ARGUMENTS_UNSEEN, isUnreachedRoute, lacksArguments, neverRan } from './calls.ts';
import { matchesState, stateDifferences } from './match.ts';
import { appliesTo } from './tool-names.ts';
import { breach, breachAt, show, undecided, type Verdict } from './verdict.ts';

type Fits = (args: JsonObject, call: ToolCallEvent) => boolean;

/** The expected calls happened in their order. Others may come between them. */
export const orderedCalls = defineCheck(
  {
    name: 'calls',
    kind: 'goal',
    readsCalls: true,
    toolsSought: ({ task }) => expectedCallsOf(task.expect).map(({ tool }) => tool),
  },
  ({ task, trace, calls, tools }) => {
    const expected = expectedCallsOf(task.expect);
    if (expected.length === 0) return undefined;
    if (expected.some(({ tool }) => isUnreachedRoute(tool, { trace, tools }))) return undecided(NOTES.tools_unused);
    const made = calls.filter((call) => !neverRan(call));

    function follow(fits: Fits): Verdict {
      let next = 0;
      for (const [index, { tool, args }] of expected.entries()) {
        const isIt = (call: ToolCallEvent): boolean => appliesTo(tool, call) && (!args || fits(args, call));
        const found = made.findIndex((call, at) => at >= next && isIt(call));
        if (found >= 0) {
          next = found + 1;
          continue;
        }
        const previous = made[next - 1];
        const near = made.slice(next).find((call) => appliesTo(tool, call));
        if (near && args) {
          const differences = stateDifferences(args, near.arguments, 'arguments').join('; ');
          return breachAt(near, `is not expected call ${index + 1}. ${differences}`);
        }
        const after = previous ? ` after ${previous.tool} at step ${previous.step}` : '';
        return breach(`${tool}${args ? ` ${show(args)}` : ''} was not called${after}`);
      }
      return true;
    }

    const isSeen: Fits = (args, call) => matchesState(args, call.arguments);
    if (follow(isSeen) === true) return true;
    const atBest = follow((args, call) => lacksArguments(call, trace) || isSeen(args, call));
    return atBest === true ? ARGUMENTS_UNSEEN : atBest;
  },
);
