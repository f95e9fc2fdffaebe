import { isObject, type Json } from '../../schemas/json.ts';
import { defineCheck } from '../grader.ts';
import { ARGUMENTS_UNSEEN, isNamed, lacksArguments } from './calls.ts';
import { matchesExactly, ownValue } from './match.ts';
import { breachAt, show } from './verdict.ts';

export const scope = defineCheck({ name: 'scope', kind: 'rule', readsCalls: true }, ({ task, trace, calls }) => {
  const scopes = Object.entries(task.constraints.allowed_arguments ?? {});
  if (scopes.length === 0) return undefined;
  let unknown = false;
  for (const call of calls) {
    for (const [, scope] of scopes.filter(([name]) => isNamed(call, name))) {
      unknown ||= lacksArguments(call, trace);
      for (const [name, allowed] of Object.entries(scope)) {
        const value = isObject(call.arguments) ? ownValue(call.arguments, name) : undefined;
        if (value === undefined ? !isRequired(allowed) || lacksArguments(call, trace) : isAllowed(value, allowed))
          continue;
        return breachAt(call, `was called with ${name} ${show(value)}; allowed: ${show(allowed)}`);
      }
    }
  }
  return unknown ? ARGUMENTS_UNSEEN : true;
});

/** An argument may be left out, unless `$absent: false` says otherwise. */
function isRequired(allowed: readonly Json[]): boolean {
  return allowed.length > 0 && allowed.every((candidate) => isObject(candidate) && candidate.$absent === false);
}

function isAllowed(value: Json, allowed: readonly Json[]): boolean {
  if (allowed.some((candidate) => matchesExactly(candidate, value))) return true;
  return Array.isArray(value) && value.every((item) => isAllowed(item, allowed));
}
