import { argumentErrors } from '../../schemas/arguments.ts';
import { isObject } from '../../schemas/json.ts';
import type { ToolCallEvent } from '../../schemas/trace.ts';
import { callKey, isNamed, lacksArguments, wasRejected } from './calls.ts';
import { allOf, breach, breachAt, type Check, isBreach, type Subject, show, type Verdict } from './verdict.ts';

export const checkRequiredTools: Check = ({ task, calls }) =>
  allOf(
    (task.constraints.must_call ?? []).map((name) => {
      const attempts = calls.filter((call) => isNamed(call, name));
      if (attempts.some((call) => !wasRejected(call))) return true;
      return attempts[0] ? breachAt(attempts[0], 'is required, but never ran') : breach(`${name} was never called`);
    }),
  );

/** An attempt is enough, whatever came of it. */
export const checkForbiddenTools: Check = ({ task, calls }) => {
  const names = task.constraints.must_not_call;
  if (!names?.length) return undefined;
  const call = calls.find((candidate) => names.some((name) => isNamed(candidate, name)));
  return call ? breachAt(call, 'is forbidden') : true;
};

export const checkArguments: Check = (subject) => {
  if (!subject.task.constraints.valid_arguments) return undefined;
  const verdicts = subject.calls.map((call) => argumentsVerdict(call, subject));
  return verdicts.find(isBreach) ?? (verdicts.includes(null) ? null : true);
};

function argumentsVerdict(call: ToolCallEvent, { trace, tools }: Subject): Verdict {
  if (call.outcome === 'unknown_tool') return breachAt(call, 'is not one of the tools');
  if (lacksArguments(call, trace)) return null;
  const spec = tools.find((tool) => tool.name === call.tool);
  const errors = spec && argumentErrors(spec, call.arguments);
  if (errors || call.outcome === 'invalid_arguments' || !isObject(call.arguments)) {
    return breachAt(call, `had invalid arguments ${show(call.arguments)}${errors ? `: ${errors}` : ''}`);
  }
  return spec || trace.origin === 'sandbox' ? true : null;
}

export const checkRepeats: Check = ({ task, trace, calls }) => {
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
  return known.length < calls.length ? null : true;
};
