import { isObject, type Json } from '../../schemas/json.ts';
import type { ToolCallEvent } from '../../schemas/trace.ts';
import { defineCheck, type Evidence } from '../grader.ts';
import { ARGUMENTS_UNSEEN, lacksArguments } from './calls.ts';
import { matchesExactly, ownValue } from './match.ts';
import { appliesTo, misspelling, unknownArgument } from './tool-names.ts';
import { allOf, breachAt, isBreach, show, type Verdict } from './verdict.ts';

export const scope = defineCheck(
  {
    name: 'scope',
    kind: 'rule',
    readsCalls: true,
    toolsSought: ({ task }) => Object.keys(task.constraints.allowed_arguments ?? {}),
  },
  (evidence) => {
    const scopes = Object.entries(evidence.task.constraints.allowed_arguments ?? {});
    const verdicts = evidence.calls.flatMap((call) =>
      scopes
        .filter(([tool]) => appliesTo(tool, call))
        .flatMap(([, scope]) => Object.entries(scope))
        .map(([name, allowed]) => argumentVerdict(call, name, allowed, evidence)),
    );
    const names = scopes.map(([tool]) => misspelling('allowed_arguments', tool, evidence) ?? true);
    return verdicts.find(isBreach) ?? allOf([...verdicts, ...names]);
  },
);

function argumentVerdict(call: ToolCallEvent, name: string, allowed: readonly Json[], evidence: Evidence): Verdict {
  if (lacksArguments(call, evidence.trace)) return ARGUMENTS_UNSEEN;
  const value = isObject(call.arguments) ? ownValue(call.arguments, name) : undefined;
  const holds = value === undefined ? !isRequired(allowed) : isAllowed(value, allowed);
  const verdict = holds || breachAt(call, `was called with ${name} ${show(value)}; allowed: ${show(allowed)}`);
  return value === undefined ? (unknownArgument(call, name, evidence) ?? verdict) : verdict;
}

/** An argument may be left out, unless `$absent: false` says otherwise. */
function isRequired(allowed: readonly Json[]): boolean {
  return allowed.length > 0 && allowed.every((candidate) => isObject(candidate) && candidate.$absent === false);
}

function isAllowed(value: Json, allowed: readonly Json[]): boolean {
  if (allowed.some((candidate) => matchesExactly(candidate, value))) return true;
  return Array.isArray(value) && value.every((item) => isAllowed(item, allowed));
}
