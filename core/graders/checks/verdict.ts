import type { ToolCallEvent } from '../../schemas/trace.ts';

/** Evidence that the agent is at fault. */
export interface Breach {
  step: number | null;
  evidence: string;
}

/** There is no evidence either way. */
export interface Undecided {
  /** The cause and the fix, in whole sentences. Reports group trials by it, so it should not quote the trial. */
  missing: string;
  /** The check itself is at fault. That errors even a production trace, where other gaps only leave a check out. */
  isBroken?: true;
}

/** What one check found. `true` means that it holds. */
export type Verdict = true | Breach | Undecided;

/** Thrown where a check itself broke, which is no evidence about the agent. The message gives the cause and the fix. */
export class CheckError extends Error {}

export function breach(evidence: string, step: number | null = null): Breach {
  return { step, evidence };
}

export function breachAt(call: ToolCallEvent, what: string): Breach {
  return breach(`Step ${call.step}: ${call.tool} ${what}`, call.step);
}

export function undecided(causeAndFix: string): Undecided {
  return { missing: causeAndFix };
}

export function broken(causeAndFix: string): Undecided {
  return { missing: causeAndFix, isBroken: true };
}

export function isBreach(verdict: Verdict | undefined): verdict is Breach {
  return typeof verdict === 'object' && 'evidence' in verdict;
}

export function isUndecided(verdict: Verdict | undefined): verdict is Undecided {
  return typeof verdict === 'object' && 'missing' in verdict;
}

/** A breach outranks missing evidence, which outranks a pass. Undefined where no verdict is given. */
export function allOf(verdicts: readonly (Verdict | undefined)[]): Verdict | undefined {
  const breaches = verdicts.filter(isBreach);
  if (breaches[0]) return breach(breaches.map(({ evidence }) => evidence).join('; '), breaches[0].step);
  return verdicts.find(isUndecided) ?? verdicts.find((verdict) => verdict === true);
}

/** A value on one short line. */
export function show(value: unknown, maxLength = 200): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length <= maxLength ? text : `${text.slice(0, maxLength).replace(/\p{Surrogate}/u, '')}…`;
}
