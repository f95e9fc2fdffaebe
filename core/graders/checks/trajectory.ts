import { argumentErrors } from '../../schemas/arguments.ts';
import { isObject } from '../../schemas/json.ts';
import { NOTES } from '../../schemas/notes.ts';
import type { ToolCallEvent } from '../../schemas/trace.ts';
import { defineCheck, type Evidence } from '../grader.ts';
import { ARGUMENTS_UNSEEN, callKey, isUnreachedRoute, lacksArguments, neverRan } from './calls.ts';
import { appliesTo, misspelling } from './tool-names.ts';
import { allOf, breach, breachAt, isBreach, show, undecided, type Verdict } from './verdict.ts';

export const requiredTools = defineCheck(
  {
    name: 'required_tools',
    kind: 'goal',
    readsCalls: true,
    toolsSought: ({ task }) => task.constraints.must_call ?? [],
  },
  (evidence) =>
    allOf(
      (evidence.task.constraints.must_call ?? []).map((name) => {
        const attempts = evidence.calls.filter((call) => appliesTo(name, call));
        if (attempts.some((call) => !neverRan(call))) return true;
        if (attempts[0]) return breachAt(attempts[0], 'is required, but never ran');
        if (isUnreachedRoute(name, evidence)) return undecided(NOTES.tools_unused);
        return misspelling('must_call', name, evidence) ?? breach(`${name} was never called`);
      }),
    ),
);

/** An attempt is enough, whatever came of it. */
export const forbiddenTools = defineCheck(
  {
    name: 'forbidden_tools',
    kind: 'rule',
    readsCalls: true,
    toolsSought: ({ task }) => task.constraints.must_not_call ?? [],
  },
  (evidence) => {
    const names = evidence.task.constraints.must_not_call ?? [];
    const call = evidence.calls.find((candidate) => names.some((name) => appliesTo(name, candidate)));
    if (call) return breachAt(call, 'is forbidden');
    return allOf(names.map((name) => misspelling('must_not_call', name, evidence) ?? true));
  },
);

export const validArguments = defineCheck({ name: 'arguments', kind: 'rule', readsCalls: true }, (evidence) => {
  if (!evidence.task.constraints.valid_arguments) return undefined;
  const verdicts = evidence.calls.map((call) => argumentsVerdict(call, evidence));
  return verdicts.find(isBreach) ?? allOf(verdicts) ?? true;
});

function argumentsVerdict(call: ToolCallEvent, { trace, tools }: Evidence): Verdict {
  if (call.outcome === 'unknown_tool') return breachAt(call, 'is not one of the tools');
  if (lacksArguments(call, trace)) return ARGUMENTS_UNSEEN;
  const spec = tools.find((tool) => tool.name === call.tool);
  const errors = spec && argumentErrors(spec, call.arguments);
  if (errors || call.outcome === 'invalid_arguments' || !isObject(call.arguments)) {
    return breachAt(call, `had invalid arguments ${show(call.arguments)}${errors ? `: ${errors}` : ''}`);
  }
  return spec || trace.origin === 'sandbox'
    ? true
    : undecided('A tool that was called has no schema. Describe it in tools.ts.');
}

export const repeats = defineCheck({ name: 'repeats', kind: 'rule', readsCalls: true }, ({ task, trace, calls }) => {
  const limit = task.constraints.max_repeats;
  if (limit === undefined) return undefined;
  const known = calls.filter((call) => !lacksArguments(call, trace));
  const counts = new Map<string, number>();
  for (const call of known) {
    const key = callKey(call.tool, call.arguments);
    const times = (counts.get(key) ?? 0) + 1;
    if (times > limit)
      return breachAt(call, `${show(call.arguments)} was called ${times} times; the limit is ${limit}`);
    counts.set(key, times);
  }
  return known.length < calls.length ? ARGUMENTS_UNSEEN : true;
});
